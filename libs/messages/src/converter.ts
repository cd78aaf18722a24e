// A view is an object in the shape of the HTTP API. Its message has the same fields under the same
// names, so the message's descriptor is all that is needed to convert between the two.
import type { DescField, DescMessage } from '@bufbuild/protobuf';
import { trustJson, writeJson } from '@interlock/json';
import { internal, v1 } from '@interlock/proto';
import { describeMessage, holdsJson, jsonNameOf } from './descriptors';
import { isTimestamp, type ValueRule, valueRuleOf } from './field-values';

type AnyObject = Record<string, unknown>;

/** The fields that an internal reply uses to carry a view. */
export interface ViewReply<Message> {
  readonly view?: Message | undefined;
  readonly layout?: internal.JsonLayout | undefined;
}

/** `toView(toReply(view))` has exactly the JSON text of `view`, also after crossing the network. */
export interface Converter<View, Message> {
  readonly typeName: string;
  toReply(view: View): { view: Message; layout: internal.JsonLayout };
  toView(reply: ViewReply<Message>): View;
}

interface FieldMapping {
  readonly number: number;
  readonly viewKey: string;
  readonly messageKey: string;
  readonly isList: boolean;
  /** In users' data, null is a value like any other. */
  readonly takesNull: boolean;
  /** A field has a rule if it holds a value, and a mapping if it holds nested views. */
  readonly content: ValueRule | MessageMapping;
}

const emptyLayout = (parentField: number): internal.JsonLayout => ({
  fields: [],
  children: [],
  parentField,
  exactJson: {},
});

const mapField = (field: DescField): FieldMapping => ({
  number: field.number,
  viewKey: jsonNameOf(field),
  messageKey: field.localName,
  isList: field.fieldKind === 'list',
  takesNull: holdsJson(field),
  content:
    field.message && field.fieldKind !== 'map' && !isTimestamp(field)
      ? new MessageMapping(field.message)
      : valueRuleOf(field),
});

/** Converts the views of one message type. It reads the descriptor once, not for each reply. */
class MessageMapping {
  private readonly byViewKey = new Map<string, FieldMapping>();
  private readonly byNumber: FieldMapping[] = [];
  private readonly generated: { create(): AnyObject };

  constructor(private readonly type: DescMessage) {
    const generatedCode: AnyObject = type.file.proto.package === 'interlock.v1' ? v1 : internal;
    this.generated = generatedCode[type.name] as { create(): AnyObject };
    for (const field of type.fields.map(mapField)) {
      this.byViewKey.set(field.viewKey, field);
      this.byNumber[field.number] = field;
    }
  }

  /** Also fills in `layout`. */
  toMessage(view: AnyObject, layout: internal.JsonLayout): AnyObject {
    const message = this.generated.create();
    for (const key of Object.keys(view)) {
      const value = view[key];
      if (value === undefined) continue;
      const field = this.byViewKey.get(key);
      if (!field) throw new Error(`${this.type.typeName} has no field for the view's "${key}".`);
      const { number, messageKey, content } = field;
      layout.fields.push(number);

      if (value === null && !field.takesNull) layout.exactJson[number] = 'null';
      else if (content instanceof MessageMapping) {
        message[messageKey] = field.isList
          ? (value as AnyObject[]).map((item) => content.toChild(item, number, layout))
          : content.toChild(value as AnyObject, number, layout);
      } else {
        message[messageKey] = content.toMessage(value);
        if (!content.fits(value)) layout.exactJson[number] = writeJson(value);
      }
    }
    return message;
  }

  toView(message: AnyObject, { fields, children, exactJson }: internal.JsonLayout): AnyObject {
    const view: AnyObject = {};
    let next = 0;
    const nextChild = (number: number): internal.JsonLayout => {
      while (next < children.length) {
        const child = children[next++];
        if (child?.parentField === number) return child;
      }
      throw new Error(`The layout of ${this.type.typeName} does not describe field ${number}.`);
    };

    for (const number of fields) {
      const field = this.byNumber[number];
      // During an upgrade, the sender may have a field that this release does not know.
      if (!field) continue;
      const { viewKey, content } = field;
      const value = message[field.messageKey];
      const exact = exactJson[number];

      if (!(content instanceof MessageMapping)) {
        view[viewKey] =
          exact === undefined ? content.toView(value) : content.parse(trustJson(exact));
      } else if (exact !== undefined) view[viewKey] = null;
      else {
        view[viewKey] = field.isList
          ? (value as AnyObject[]).map((item) => content.toView(item, nextChild(number)))
          : content.toView(value as AnyObject, nextChild(number));
      }
    }
    return view;
  }

  private toChild(view: AnyObject, parentField: number, parent: internal.JsonLayout): AnyObject {
    const layout = emptyLayout(parentField);
    parent.children.push(layout);
    return this.toMessage(view, layout);
  }
}

export function converterFor<View extends object, Message>(
  typeName: string,
): Converter<View, Message> {
  let known: MessageMapping | undefined;
  const mapping = (): MessageMapping => (known ??= new MessageMapping(describeMessage(typeName)));
  return {
    typeName,
    toReply(view) {
      const layout = emptyLayout(0);
      return { view: mapping().toMessage(view as AnyObject, layout) as Message, layout };
    },
    toView({ view, layout }) {
      if (!view || !layout) throw new Error(`The reply holds no ${typeName}.`);
      return mapping().toView(view, layout) as View;
    },
  };
}
