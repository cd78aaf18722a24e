// What a capability says that it is sent.
import { placeholdersOf } from '@interlock/plan';
import { propertiesOf } from './schemas';
import type { CapabilityDocument } from './tools';

/** The only fields that it is sent. Undefined for `send: all`, or if it does not say. */
export function sentFieldsOf({
  send,
  input_schema: schema,
}: CapabilityDocument): string[] | undefined {
  if (send === 'all') return undefined;
  return send ? [...new Set(send)] : propertiesOf(schema);
}

/** The fields that it names anywhere, which are those that a control may name. */
export const listedFieldsOf = (capability: CapabilityDocument): string[] =>
  sentFieldsOf(capability) ?? [
    ...(propertiesOf(capability.input_schema) ?? []),
    ...placeholdersOf(capability.invoke.url ?? ''),
  ];

/** The end of a message about a field that is not among them. */
export const howToSend = ({ send }: CapabilityDocument, name: string): string =>
  Array.isArray(send)
    ? `write "send: [${[...send, name].join(', ')}]"`
    : `add it to the properties of "input_schema"`;
