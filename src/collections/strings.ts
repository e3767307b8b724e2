/** A copy that shares nothing with the chunk it was cut from. Keeping the cut itself would keep the whole chunk. */
export const detached = (text: string): string => Buffer.from(text).toString();

/** FNV-1a. Stored indexes depend on it. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
