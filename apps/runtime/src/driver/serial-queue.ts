/** Runs asynchronous tasks one at a time, in the order in which they were added. */
export class SerialQueue {
  private size = 0;
  private tail: Promise<unknown> = Promise.resolve();

  constructor(private readonly onEmpty: () => void) {}

  add<T>(task: () => Promise<T>): Promise<T> {
    this.size += 1;
    const result = this.tail.then(task);
    const finish = (): void => {
      if (--this.size === 0) this.onEmpty();
    };
    this.tail = result.then(finish, finish);
    return result;
  }
}
