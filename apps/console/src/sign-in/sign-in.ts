/** Someone whom `interlock dev` lets a developer act as. */
export interface Persona {
  readonly label: string;
  readonly sub: string;
  readonly token: string;
}

/** How this tab proves who is using it. */
export interface SignIn {
  /** Undefined once the sign-in has ended, in this tab or in another. */
  token(): string | undefined;
  /** Gets a new token without the user's help, and says whether it could. */
  renew?: () => Promise<boolean>;
  /** Leaves for the identity provider, which sends the user back to this page. */
  begin?: () => Promise<void>;
  /** Where there is no `begin`, how to sign in. */
  advice?: string;
  /** Ends it in every tab at once, then leaves this page. */
  end(): Promise<void>;
  personas?: { all: readonly Persona[]; choose(sub: string): void };
}
