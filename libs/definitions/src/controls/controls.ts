import { fieldPathOf } from '../documents/field-paths';
import type { CapabilityDocument } from '../documents/tools';
import { type Address, capabilityAddress, mayMatch } from './address';

/** What one capability's owner asks of the calls of a tool. */
export interface Control {
  /** The capability on which it is written. */
  readonly owner: string;
  readonly approval: boolean;
  readonly after: readonly string[];
  /** Whole body fields, since a request is built a field at a time. */
  readonly trusted: readonly string[];
}

export const controlOf = ({ capability, controls = {} }: CapabilityDocument): Control => ({
  owner: capability,
  approval: controls.approval ?? false,
  after: controls.after ?? [],
  trusted: (controls.trusted_inputs ?? []).map((text) => fieldPathOf(text)?.[0] ?? text),
});

/** Today's controls, from every capability there is, whichever manifest lists it. */
export class Controls {
  private readonly bound: { control: Control; address: Address }[] = [];
  private readonly namesByKey = new Map<string, string[]>();

  constructor(capabilities: readonly CapabilityDocument[]) {
    for (const capability of capabilities) {
      const address = capabilityAddress(capability);
      const names = this.namesByKey.get(address.key) ?? [];
      this.namesByKey.set(address.key, names);
      names.push(capability.capability);
      if (capability.controls) this.bound.push({ control: controlOf(capability), address });
    }
  }

  get isEmpty(): boolean {
    return this.bound.length === 0;
  }

  /** The controls of the tool's own id, and of each capability whose endpoint it may reach. */
  on(tool: string, address: Address): Control[] {
    return this.bound
      .filter((bound) => bound.control.owner === tool || mayMatch(bound.address, address))
      .map(({ control, address: owners }) => {
        // Another capability may fill the same part of the path from a field of another name.
        const renamed = address.fields.filter((_, index) =>
          owners.fields[index]?.some((name) => control.trusted.includes(name)),
        );
        return { ...control, trusted: [...new Set([...control.trusted, ...renamed.flat()])] };
      });
  }

  /** The capabilities that count as called once this tool has been. */
  namesOf(tool: string, address: Address): string[] {
    return [tool, ...(this.namesByKey.get(address.key) ?? [])];
  }
}
