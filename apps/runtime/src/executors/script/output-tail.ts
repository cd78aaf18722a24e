/** The end of a stream, which is where a tool prints its verdict. */
export class OutputTail {
  private readonly chunks: Buffer[] = [];
  private held = 0;
  size = 0;

  constructor(private readonly limit: number) {}

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    this.held += chunk.length;
    while (this.held - (this.chunks[0]?.length ?? 0) >= this.limit) {
      this.held -= this.chunks.shift()?.length ?? 0;
    }
  }

  /**
   * If the start was dropped, the text says so. That also keeps a fragment from being read as JSON.
   */
  text(limit = this.limit): string {
    const kept = Buffer.concat(this.chunks).subarray(-limit);
    const omitted = this.size - kept.length;
    return `${omitted > 0 ? `[${omitted} bytes omitted]\n` : ''}${String(kept)}`;
  }
}
