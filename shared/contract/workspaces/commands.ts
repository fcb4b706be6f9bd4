import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, noInput, absolutePathSchema as path, workspaceRef as workspaceId } from '../fields';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { type Workspace, workspaceSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    workspaces: { workspaces: Workspace[] };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof workspacesSnapshot> {}
}

export const workspacesSnapshot = snapshotPart({ workspaces: z.array(workspaceSchema) }, { workspaces: [] });

export const add = command('workspace.add', {
  input: z.strictObject({ path, trust: z.boolean().default(false) }),
  output: workspaceSchema.extend({
    /** False for a folder that was a workspace already. */
    added: z.boolean(),
  }),
  access: { immediate: true },
});

export const list = command('workspace.list', {
  input: noInput,
  output: z.array(workspaceSchema),
  access: { immediate: true },
});

/** The trusted workspace that a folder belongs to. */
export const find = command('workspace.find', {
  input: z.strictObject({ path }),
  output: workspaceSchema,
  access: { immediate: true },
});

export const trust = command('workspace.trust', {
  input: z.strictObject({ workspaceId }),
  output: workspaceSchema,
  access: { immediate: true },
});

/** Forgets a workspace that has no agents. Deleting its archives must be `confirmed`. The folder is not touched. */
export const remove = command('workspace.remove', {
  input: z.strictObject({ workspaceId, confirmed: z.boolean().default(false) }),
  output: z.null(),
  access: { immediate: true },
});

/** Checks again whether each folder exists, which branch it is on, and what has changed in it. */
export const refresh = command('workspace.refresh', {
  input: noInput,
  output: z.array(workspaceSchema),
  access: { immediate: true },
});

/** Records where a workspace's folder has moved to. */
export const locate = command('workspace.locate', {
  input: z.strictObject({ workspaceId, path }),
  output: workspaceSchema,
  access: { immediate: true },
});

/** Lets only one agent at a time write in the workspace's own folder. */
export const lock = command('workspace.lock', {
  input: z.strictObject({ workspaceId, isLocked: z.boolean() }),
  output: z.null(),
  access: { immediate: true },
});

/** Returns an image as a `data:` URL. */
export const previewFile = command('file.preview', {
  input: z.strictObject({ path }),
  output: z.object({ url: z.string() }),
  access: { device: true },
});

/** Fails with `unsupported` if no editor is set, and for an image or a PDF. */
export const editFile = command('file.edit', {
  input: z.strictObject({ path, line: z.number().int().positive().optional() }),
  output: z.null(),
});

/** The absolute path of a file that an agent mentions, if it exists. */
export const findFile = command('file.find', {
  input: z.strictObject({ agent, path: z.string().max(4096) }),
  output: z.object({ path: z.string().optional() }),
  access: { mirror: true, remote: true },
});
