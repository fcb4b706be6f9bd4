import { errorData } from '../../shared/contract/errors';
import type { Git } from './run';
import type { ObjectFormat } from './store';

export interface RepositoryLocation {
  /** The top folder of the working tree. For a bare repository, the folder that it was found from. */
  root: string;
  gitDir: string;
  /** The same for all worktrees of one repository. */
  commonDir: string;
  format: ObjectFormat;
  isBare: boolean;
}

/** Undefined outside a repository, or if git is not installed. */
export async function locate(git: Git): Promise<RepositoryLocation | undefined> {
  const asked = ['--path-format=absolute', '--git-dir', '--git-common-dir', '--show-object-format'];
  try {
    const answers = await git.lines(['rev-parse', ...asked, '--is-bare-repository']);
    const [gitDir = '', commonDir = '', format, bare] = answers;
    const isBare = bare === 'true';
    const root = isBare ? git.cwd : await git.text(['rev-parse', '--show-toplevel']);
    return { root, gitDir, commonDir, format: format as ObjectFormat, isBare };
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'not-installed' && !/not a git repository|must be run in a work tree/.test(message)) throw error;
    return undefined;
  }
}
