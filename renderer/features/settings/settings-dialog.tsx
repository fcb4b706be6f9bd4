import './settings.css';
import { X } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { MODE_LABELS, VIEW_LABELS } from '../../../shared/contract/agents/constants';
import { MAX_REPAIRS } from '../../../shared/contract/verdicts/constants';
import { sandboxStatusText } from '../../../shared/format/sandbox-wording';
import { Dialog } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { IconButton } from '../../ui/icon-button';
import { useSandboxStatus } from '../agents/sandbox-status';
import { ChoiceSetting, PreferenceField, SearchWords, Toggle } from './controls';
import { Keys } from './keys';
import { AcpAgents, Grants, MutedAgents, Programs, SandboxAllowances } from './lists';
import { MeshSettings } from './mesh-settings';

const LAST_USED = ['', 'Last used'];
const THEMES = Object.entries({ system: 'System', light: 'Light', dark: 'Dark' });
const DEFAULT_MODES = Object.entries(MODE_LABELS).filter(([mode]) => mode !== 'full');

function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <SearchWords value={use(SearchWords).filter((word) => !title.toLowerCase().includes(word))}>
        {children}
      </SearchWords>
    </section>
  );
}

export function SettingsDialog(): ReactNode {
  const providers = useHost((host) => host.providers);
  const sandbox = useSandboxStatus();
  const [query, setQuery] = useState('');
  return (
    <Dialog title="Settings" className="settings" isTitleHidden>
      <div className="row">
        <h2>Settings</h2>
        <input
          data-focus
          type="search"
          aria-label="Search the settings"
          placeholder="Search"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        <IconButton icon={X} label="Close the settings" onClick={() => closeDialog()} />
      </div>
      <div className="sections">
        <SearchWords value={query.toLowerCase().split(/\s+/)}>
          <Section title="Appearance">
            <ChoiceSetting name="theme" label="Theme" hint="Light or dark" choices={THEMES} />
            <PreferenceField name="textFont" label="Text font" placeholder="Inter" />
            <PreferenceField name="codeFont" label="Code and terminal font" placeholder="JetBrains Mono" />
            <PreferenceField name="terminalFontSize" label="Terminal font size" type="number" />
            <Toggle
              name="screenReader"
              label="Let screen readers read terminals"
              hint="This slows down a terminal with heavy output."
            />
          </Section>
          <Section title="Defaults for new agents">
            <ChoiceSetting
              name="defaultProvider"
              label="Provider"
              choices={[LAST_USED, ...providers.map(({ id, label }) => [id, label])]}
            />
            <ChoiceSetting
              name="defaultView"
              label="View"
              hint="Terminal or chat"
              choices={[LAST_USED, ...Object.entries(VIEW_LABELS)]}
            />
            <ChoiceSetting
              name="defaultMode"
              label="Permissions"
              hint={
                sandbox.isAvailable
                  ? 'With "Last used", an agent in a worktree gets the sandbox until you pick another mode.'
                  : sandboxStatusText(sandbox)
              }
              choices={[LAST_USED, ...DEFAULT_MODES]}
              disabled={sandbox.isAvailable ? undefined : 'sandbox'}
            />
          </Section>
          <Section title="Verdicts">
            <Toggle name="autoCheck" label="Run the check after each turn" />
            <Toggle name="autoRepair" label={`Send failures back to the agent, up to ${MAX_REPAIRS} times`} />
          </Section>
          <Section title="Limits and outside sessions">
            <Toggle name="continueAtReset" label="Continue when a usage limit resets" />
            <Toggle name="showMirrors" label="Show sessions that run in other terminals" />
          </Section>
          <Section title="Notifications">
            <Toggle name="notifyRequest" label="When an agent needs you" />
            <Toggle name="notifyDone" label="When a turn is done" />
            <Toggle name="notifyFailed" label="When a turn fails" />
            <Toggle name="sound" label="Play a sound" />
            <PreferenceField
              name="quietFrom"
              label="Quiet hours from"
              hint="The inbox and the tray still show everything."
              type="time"
            />
            <PreferenceField name="quietUntil" label="Quiet hours until" type="time" />
            <MutedAgents />
          </Section>
          <Section title="Sleep and power">
            <PreferenceField
              name="sleepMinutes"
              label="Minutes until an idle agent sleeps"
              hint="Its next message wakes it. 0 is never."
              type="number"
            />
            <PreferenceField
              name="maxLive"
              label="Maximum running agents"
              hint="Above this number, the agents that have been idle longest go to sleep."
              type="number"
            />
            <Toggle name="keepAwake" label="Keep the machine awake while agents work" />
            <Toggle name="startAtLogin" label="Start at login" />
          </Section>
          <Section title="CPU and memory">
            <PreferenceField
              name="memoryLimitMb"
              label="Memory for an agent or a job, in MB"
              hint="One that holds more is stopped. 0 is half of this machine's."
              type="number"
            />
            <PreferenceField
              name="maxLaunches"
              label="Agents that start at once"
              hint="The others wait in a queue. 0 goes by this machine's size."
              type="number"
            />
            <PreferenceField
              name="maxJobs"
              label="Setups, checks and hooks at once"
              hint="The others wait in a queue. 0 goes by this machine's size."
              type="number"
            />
          </Section>
          <Section title="Other machines and browsers">
            <MeshSettings />
          </Section>
          <Section title="Programs and CLI paths">
            <PreferenceField name="editor" label="Editor" hint="The command that opens a file." placeholder="code" />
            <Programs />
          </Section>
          <Section title="Other ACP agents">
            <AcpAgents />
          </Section>
          <Section title="Commands that are always allowed">
            <Grants />
          </Section>
          <Section title="What sandboxes may reach">
            <SandboxAllowances />
          </Section>
          <Section title="Keyboard shortcuts and keys">
            <Keys />
          </Section>
        </SearchWords>
        <p className="dim no-match">No setting matches.</p>
      </div>
    </Dialog>
  );
}
