// Runs a GraphQL query over plain objects. A field is a value, or a function of its arguments.
// As on GitHub, the answer has only what was asked for, and an unknown field is an error.

const TOKEN = /"(?:[^"\\]|\\.)*"|\.\.\.|[$\w]+|[{}()[\]:!=]/g;

function parse(query, variables) {
  const tokens = query.match(TOKEN);
  const accept = (token) => tokens[0] === token && tokens.shift();
  const listUpTo = (end, read) => {
    const items = [];
    while (!accept(end)) {
      if (tokens.length === 0) throw new Error(`Parse error: expected ${end}`);
      items.push(read());
    }
    return items;
  };

  function value() {
    if (accept('[')) return listUpTo(']', value);
    if (accept('{')) return Object.fromEntries(listUpTo('}', argument));
    const token = tokens.shift();
    if (token.startsWith('$')) return variables[token.slice(1)];
    return /^("|\d|true$|false$|null$)/.test(token) ? JSON.parse(token) : token;
  }

  function argument() {
    const [name] = tokens.splice(0, 2);
    return [name, value()];
  }

  const selections = () => accept('{') && listUpTo('}', selection);

  function selection() {
    if (accept('...')) return accept('on') ? { on: tokens.shift(), fields: selections() } : { spread: tokens.shift() };
    const alias = tokens.shift();
    const name = accept(':') ? tokens.shift() : alias;
    const args = accept('(') ? Object.fromEntries(listUpTo(')', argument)) : {};
    return { alias, name, args, fields: selections() };
  }

  const parsed = { fragments: {}, fields: [] };
  while (tokens.includes('{')) {
    const [keyword, name, , on] = tokens.splice(0, tokens.indexOf('{'));
    if (keyword === 'fragment') parsed.fragments[name] = { on, fields: selections() };
    else parsed.fields = selections();
  }
  return parsed;
}

function select(object, fields, fragments) {
  if (object === null || !fields) return object;
  if (Array.isArray(object)) return object.map((item) => select(item, fields, fragments));
  const parts = fields.map((field) => {
    const { on, alias, name, args, fields: inner } = field.spread ? fragments[field.spread] : field;
    if (on) return on === object.__typename ? select(object, inner, fragments) : {};
    if (!(name in object)) throw new Error(`Field '${name}' doesn't exist on type '${object.__typename}'`);
    const value = typeof object[name] === 'function' ? object[name](args) : object[name];
    return { [alias]: select(value ?? null, inner, fragments) };
  });
  return Object.assign({}, ...parts);
}

export function execute(root, { query, variables }) {
  try {
    const { fields, fragments } = parse(query, variables ?? {});
    return { data: select(root, fields, fragments) };
  } catch (error) {
    return { data: null, errors: [{ type: error.type, message: error.message }] };
  }
}

/** A list as a field that is read in pages. */
export const connection =
  (items) =>
  ({ first = items.length, last, after }) => {
    const start = last ? Math.max(items.length - last, 0) : Number(after ?? 0);
    const end = Math.min(start + first, items.length);
    const pageInfo = { hasNextPage: end < items.length, endCursor: `${end}` };
    return { nodes: items.slice(start, end), totalCount: items.length, pageInfo };
  };
