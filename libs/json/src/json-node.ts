import { type JsonText, kindOf } from './json-text';
import { fieldsOf, itemsOf } from './parts';

/** JSON text that splits itself at most once, however many expressions read it. */
export class JsonNode {
  #fields?: ReadonlyMap<string, JsonNode>;
  #items?: readonly JsonNode[];

  constructor(readonly json: JsonText) {}

  get fields(): ReadonlyMap<string, JsonNode> {
    return (this.#fields ??= new Map(
      Array.from(fieldsOf(this.json), ([name, value]) => [name, new JsonNode(value)]),
    ));
  }

  get items(): readonly JsonNode[] {
    return (this.#items ??= itemsOf(this.json).map((value) => new JsonNode(value)));
  }

  /** An object's field by name, or an array's item by index. */
  at(key: string): JsonNode | undefined {
    if (kindOf(this.json) !== 'array') return this.fields.get(key);
    return /^\d+$/.test(key) ? this.items[Number(key)] : undefined;
  }
}
