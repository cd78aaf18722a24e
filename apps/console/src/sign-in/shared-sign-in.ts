import { v4 as uuid } from 'uuid';

const ID = 'interlock.sign-in';
const PERSON = 'interlock.person';
const SIGNED_OUT = '';

function newId(): string {
  const id = uuid();
  localStorage.setItem(ID, id);
  return id;
}

/**
 * What makes all of a browser's tabs one sign-in. Each tab has its own tokens and drafts in session
 * storage, which no other tab can reach, and which the browser copies and restores. So a tab marks
 * them with an id from local storage, and they count only while that id is still there.
 */
export class SharedSignIn {
  #id = localStorage.getItem(ID) ?? newId();

  constructor() {
    this.#claimTab();
  }

  get id(): string {
    return this.#id;
  }

  /**
   * Read from storage each time, because the `storage` event from another tab can arrive after a
   * click.
   */
  get ended(): boolean {
    return localStorage.getItem(ID) !== this.#id;
  }

  /** Somebody signed out, and nobody has signed in since. */
  get followsSignOut(): boolean {
    return localStorage.getItem(PERSON) === SIGNED_OUT;
  }

  /** Notes who has just signed in. If somebody else was signed in, that ends in every tab. */
  admit(person: string): void {
    const previous = localStorage.getItem(PERSON);
    if (previous && previous !== person) {
      this.#id = newId();
      this.#claimTab();
    }
    localStorage.setItem(PERSON, person);
  }

  end(): void {
    localStorage.setItem(PERSON, SIGNED_OUT);
    newId();
    sessionStorage.clear();
  }

  onEndedElsewhere(listener: () => void): void {
    addEventListener('storage', ({ key }) => {
      // The key is null when the site's data is cleared.
      if ((key === ID || key === null) && this.ended) listener();
    });
  }

  #claimTab(): void {
    if (sessionStorage.getItem(ID) === this.#id) return;
    sessionStorage.clear();
    sessionStorage.setItem(ID, this.#id);
  }
}
