// The package's index also imports Ajv, for its test registry.
import Form from '@rjsf/core/lib/components/Form.js';
import type { FieldProps, IconButtonProps, TemplatesType } from '@rjsf/utils';
import { ArrowDown, ArrowUp, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, type Ref, useId, useMemo } from 'react';
import { formSchema } from './form-schema';
import { digitsOf, typedNumber } from './typed-numbers';
import { validator } from './validator';

/** A text field, because the browser's and the library's number fields both round. */
function NumberField(props: FieldProps<unknown>): ReactNode {
  const { registry, schema, formData, onChange } = props;
  const { StringField } = registry.fields;
  if (!StringField) return null;
  if (registry.schemaUtils.isSelect(schema)) return <StringField {...props} />;
  return (
    <StringField
      {...props}
      schema={{ ...schema, type: 'string', format: undefined, default: undefined }}
      formData={typeof formData === 'number' ? String(formData) : (digitsOf(formData) ?? formData)}
      onChange={(typed, ...rest) =>
        onChange(typeof typed === 'string' ? typedNumber(typed) : undefined, ...rest)
      }
    />
  );
}

const iconButton = (title: string, icon: ReactNode) =>
  function IconButton({ onClick, disabled }: IconButtonProps): ReactNode {
    return (
      <button type="button" className="icon-button" {...{ title, onClick, disabled }}>
        {icon}
      </button>
    );
  };

const FIELDS = { NumberField };
const TEMPLATES = {
  ButtonTemplates: {
    AddButton: iconButton('Add', <Plus />),
    RemoveButton: iconButton('Remove', <Trash2 />),
    MoveUpButton: iconButton('Move up', <ArrowUp />),
    MoveDownButton: iconButton('Move down', <ArrowDown />),
  } as TemplatesType['ButtonTemplates'],
};
const UI = { 'ui:submitButtonOptions': { norender: true } };
// With any other setting, the library creates an optional object only because it contains a
// checkbox.
const DEFAULTS = { emptyObjectFields: 'populateRequiredDefaults' } as const;

interface Props {
  schema: unknown;
  data: unknown;
  onChange: (data: unknown) => void;
  ref: Ref<Form>;
}

export default function SchemaFields({ schema, data, onChange, ref }: Props): ReactNode {
  return (
    <Form
      ref={ref}
      idPrefix={useId()}
      schema={useMemo(() => formSchema(schema), [schema])}
      formData={data}
      onChange={({ formData }) => onChange(formData)}
      validator={validator}
      fields={FIELDS}
      templates={TEMPLATES}
      uiSchema={UI}
      experimental_defaultFormStateBehavior={DEFAULTS}
      showErrorList={false}
      onError={() => undefined}
      // A browser would otherwise offer one person's values to the next who signs in.
      autoComplete="off"
      focusOnFirstError
      noHtml5Validate
    />
  );
}
