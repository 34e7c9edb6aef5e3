import type { Signal } from "@preact/signals";
import type { ComponentChildren, InputHTMLAttributes, JSX } from "preact";
import { useId } from "preact/hooks";

interface Labelled<Value> {
  label: string;
  hint?: ComponentChildren;
  value: Signal<Value>;
}

interface Wiring {
  id: string;
  "aria-describedby": string | undefined;
}

/** A label and a hint around any control, which takes the attributes that tie it to them. */
export function Field(props: {
  label: string;
  hint?: ComponentChildren;
  children: (wiring: Wiring) => JSX.Element;
}): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": props.hint ? `${id}-hint` : undefined })}
      {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
    </div>
  );
}

type InputProps = Pick<
  InputHTMLAttributes,
  | "required"
  | "placeholder"
  | "autocomplete"
  | "autofocus"
  | "min"
  | "max"
  | "step"
  | "minLength"
  | "maxLength"
  | "pattern"
  | "disabled"
> & { type?: "text" | "password" | "number" | "date" | "time" | "datetime-local" };

export function TextField({ label, hint, value, type, ...rest }: Labelled<string> & InputProps): JSX.Element {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <input
          {...wiring}
          {...rest}
          type={type as "text"}
          value={value.value}
          onInput={(event) => (value.value = event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

/** `options` has each value's text. */
export function SelectField<Value extends string>(
  props: Labelled<Value> & { options: Record<Value, string> },
): JSX.Element {
  const { label, hint, value, options } = props;
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <select
          {...wiring}
          value={value.value}
          onChange={(event) => (value.value = event.currentTarget.value as Value)}
        >
          {Object.entries<string>(options).map(([each, text]) => (
            <option key={each} value={each}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField({ label, hint, value }: Labelled<boolean>): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={value.value} onChange={(event) => (value.value = event.currentTarget.checked)} />
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}
