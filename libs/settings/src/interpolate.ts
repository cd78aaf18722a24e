export type Variables = Readonly<Record<string, string | undefined>>;

/** The text, or what is wrong with a reference in it. */
export type Interpolated = { text: string } | { problem: string };

const TOKEN = /\$\$\{|\$\{([A-Za-z_]\w*)(\}|:-)|\$\{|\}|[^$}]+|\$/g;
const MALFORMED =
  'has a malformed reference; write ${NAME}, ${NAME:-default}, or $${ for a plain ${';

/**
 * Replaces `${NAME}` and `${NAME:-default}` in one scalar; a default may hold references too. A
 * variable's value is never read again, as YAML or for references. `ifUnset` stands in for a variable
 * that has neither a value nor a default.
 */
export function interpolate(
  source: string,
  variables: Variables,
  ifUnset?: (name: string) => string,
): Interpolated {
  const tokens = source.matchAll(TOKEN);

  function read(inDefault: boolean): Interpolated {
    let text = '';
    let problem: string | undefined;
    for (const [token, name, ending] of tokens) {
      if (token === '${') return { problem: MALFORMED };
      if (token === '}' && inDefault) return problem ? { problem } : { text };
      const part = name ? lookUp(name, ending === ':-') : { text: token === '$${' ? '${' : token };
      if ('text' in part) text += part.text;
      else problem ??= part.problem;
    }
    if (inDefault) return { problem: MALFORMED };
    return problem ? { problem } : { text };
  }

  function lookUp(name: string, hasDefault: boolean): Interpolated {
    const value = variables[name];
    if (!hasDefault) {
      const text = value ?? ifUnset?.(name);
      return text === undefined
        ? { problem: `needs the environment variable ${name}, which is not set` }
        : { text };
    }
    const fallback = read(true);
    return value && !('problem' in fallback && fallback.problem === MALFORMED)
      ? { text: value }
      : fallback;
  }

  return read(false);
}
