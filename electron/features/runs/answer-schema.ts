import { Ajv } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { parseJson } from '../../platform/lines';

export interface AnswerSchema {
  /** What the agent is told. */
  instruction: string;
  /** Throws unless the answer is JSON that fits. */
  read(answer: string): unknown;
}

/** Muster checks the answer itself, because not every provider can enforce a schema. */
export function answerSchema(schema: boolean | Record<string, unknown>): AnswerSchema {
  const { $schema: dialect = '', ...rest } = typeof schema === 'boolean' ? {} : schema;
  const Dialect = /draft-0/.test(String(dialect)) ? Ajv : /2019/.test(String(dialect)) ? Ajv2019 : Ajv2020;
  const ajv = new Dialect({ strict: false, validateFormats: false, logger: false });
  const compile = (): ReturnType<Ajv['compile']> => {
    try {
      return ajv.compile(typeof schema === 'boolean' ? schema : { ...rest, $async: false });
    } catch (error) {
      throw new MusterError('invalid', `The schema cannot be used: ${excerpt((error as Error).message)}.`);
    }
  };
  const fits = compile();
  return {
    instruction: `Your last message must be nothing but one JSON value that fits this JSON Schema:\n${JSON.stringify(schema)}`,
    read(answer) {
      const lastBlock = [...answer.matchAll(/^```(?:json)?\s*\n(.*?)\n```/gims)].at(-1)?.[1];
      const value = [answer, lastBlock ?? ''].map(parseJson).find((parsed) => parsed !== undefined);
      if (value === undefined)
        throw new MusterError('schema-mismatch', `The answer is not JSON: ${excerpt(answer) || 'it is empty.'}`);
      if (!fits(value))
        throw new MusterError(
          'schema-mismatch',
          `The answer does not fit the schema: ${ajv.errorsText(fits.errors, { dataVar: 'answer' })}.`,
        );
      return value;
    },
  };
}
