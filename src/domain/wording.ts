export function formatCount(count: number): string {
  return count < 1000 ? String(count) : count.toLocaleString("en-US");
}

/** "1 visit", "2 visits". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatPercent(probability: number): string {
  return probability > 0 && probability < 0.005 ? "<1%" : `${Math.round(probability * 100)}%`;
}

export function formatDistance(distanceKm: number): string {
  return distanceKm < 0.995 ? `${Math.round(distanceKm * 100) * 10} m` : `${distanceKm.toFixed(1)} km`;
}
