/** A file inside a download, with the row count that it is known to have. */
export interface PublicFile {
  name: string;
  rows: number;
}

export interface PublicDataset {
  url: string;
  /** A download past this size is not the dataset. */
  maxBytes: number;
  files: PublicFile[];
  credit: string;
}

export const PUBLIC_DATASETS = {
  foursquare: {
    url: "http://www-public.imtbs-tsp.eu/~zhang_da/pub/dataset_tsmc2014.zip",
    maxBytes: 100e6,
    files: [
      { name: "dataset_TSMC2014_NYC.txt", rows: 227_428 },
      { name: "dataset_TSMC2014_TKY.txt", rows: 573_703 },
    ],
    credit: "Yang, Zhang, Zheng and Yu, IEEE Transactions on Systems, Man, and Cybernetics: Systems 45(1), 2015",
  },
  gowalla: {
    url: "https://snap.stanford.edu/data/loc-gowalla_totalCheckins.txt.gz",
    maxBytes: 400e6,
    // The publisher's page says 6,442,890, but those who have read the file report two more.
    files: [{ name: "loc-gowalla_totalCheckins.txt", rows: 6_442_892 }],
    credit: "Cho, Myers and Leskovec, KDD 2011",
  },
} satisfies Record<string, PublicDataset>;
