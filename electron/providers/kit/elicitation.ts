// Turns an MCP server's form into questions, and their answers into its reply.

import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import type { Answer } from '../provider';
import { describeQuestions, type RequestDescription } from '../requests';
import { optionalText } from './schemas';

const titledSchema = z.array(z.object({ const: z.string(), title: optionalText })).optional();
const choicesSchema = z.object({ enum: z.array(z.string()).optional(), oneOf: titledSchema, anyOf: titledSchema });
const fieldSchema = choicesSchema.extend({
  type: optionalText,
  title: optionalText,
  description: optionalText,
  items: choicesSchema.optional(),
});
const formSchema = z
  .object({ properties: z.record(z.string(), fieldSchema), required: z.array(z.string()).catch([]) })
  .catch({ properties: {}, required: [] });
type Field = z.output<typeof fieldSchema>;

export interface Elicitation {
  server: string;
  message: string;
  schema: unknown;
  /** The page that the user is asked to visit, in place of a form. */
  url?: string;
}

/** Each choice's label and the value that it stands for. */
function choicesOf(field: Field): [string, unknown][] {
  if (field.type === 'boolean') return Object.entries({ Yes: true, No: false });
  const { enum: plain = [], oneOf, anyOf } = field.items ?? field;
  const titled = (oneOf ?? anyOf)?.map(({ const: value, title }): [string, string] => [title ?? value, value]);
  return titled ?? plain.map((value) => [value, value]);
}

export function describeElicitation({ server, message, schema, url }: Elicitation): RequestDescription {
  const { properties, required } = formSchema.parse(schema);
  const title = `The MCP server ${server} asks`;
  const questions = Object.entries(properties).map(([id, field]) => ({
    id,
    text: [field.title ?? id, field.description].filter(Boolean).join(': '),
    choices: choicesOf(field).map(([label]) => ({ label })),
    isMultiple: field.type === 'array',
    isOptional: !required.includes(id),
    isClosed: choicesOf(field).length > 0,
  }));
  if (questions.length === 0) return { kind: 'approval', title, summary: message, detail: url };
  return { ...describeQuestions(questions), title, summary: message };
}

function typedValue(name: string, field: Field, given: string): unknown {
  const choices = choicesOf(field);
  const refuse = (wanted: string): never => {
    throw new MusterError('invalid', `The answer for ${field.title ?? name} must be ${wanted}.`);
  };
  if (choices.length > 0) {
    const isGiven = (choice: unknown): boolean => String(choice).toLowerCase() === given.toLowerCase();
    return choices.find((choice) => choice.some(isGiven))?.[1] ?? refuse(choices.map(([label]) => label).join(' or '));
  }
  if (field.type === 'integer') return Number.isInteger(Number(given)) ? Number(given) : refuse('a whole number');
  if (field.type === 'number') return Number.isFinite(Number(given)) ? Number(given) : refuse('a number');
  return given;
}

export function elicitationReply(schema: unknown, { decision, answers = {} }: Answer): object {
  if (decision === 'deny') return { action: 'decline' };
  const content = Object.entries(formSchema.parse(schema).properties).flatMap(([name, field]) => {
    const values = (answers[name] ?? []).map((given) => typedValue(name, field, given));
    return values.length === 0 ? [] : [[name, field.type === 'array' ? values : values[0]]];
  });
  return { action: 'accept', content: Object.fromEntries(content) };
}
