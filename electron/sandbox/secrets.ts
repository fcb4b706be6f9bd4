// Where a machine keeps what no sandbox may read.
import { join } from 'node:path';
import type { Environment } from '../platform/spawn';

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = [
  ...words(`.ssh .gnupg .password-store .pki .1password .keychain .vault-token .pgpass .my.cnf .mylogin.cnf .netrc
    .git-credentials .git-credential-cache .aws .azure .oci .kube .minikube .docker .colima .lima .orbstack .rd .s3cfg .boto
    .gsutil .fly .wrangler .netlify .pulumi/credentials.json .terraformrc .terraform.d/credentials.tfrc.json .databrickscfg
    .pypirc .gem/credentials .bundle/config .cargo/credentials .cargo/credentials.toml .composer/auth.json .m2/settings.xml
    .m2/settings-security.xml .nuget/NuGet/NuGet.Config .bunfig.toml .sentryclirc .huggingface/token
    .cache/huggingface/token .cache/huggingface/stored_tokens .cache/git/credential .copilot .qwen .cursor
    .mozilla .thunderbird .librewolf .zen .var/app snap/firefox snap/chromium snap/brave
    .cache/mozilla .cache/google-chrome .cache/chromium .cache/BraveSoftware
    .emacs.d/server .cache/nvim .local/state/watchman .local/share/containers .bash_history .zsh_history .psql_history .Xauthority
    Library/Keychains Library/Cookies Library/Safari Library/Containers/com.apple.Safari`),
  ...['Google/Chrome', 'Chromium', 'Firefox', 'BraveSoftware', 'Microsoft Edge', 'Arc', 'Vivaldi'].map(
    (name) => `Library/Application Support/${name}`,
  ),
];

const IN_CONFIG =
  words(`gcloud gh hub glab-cli git/credentials github-copilot doctl hcloud rclone op 1Password Bitwarden
  sops stripe configstore .wrangler netlify helm containers/auth.json pypoetry/auth.toml composer/auth.json google-chrome
  google-chrome-beta google-chrome-unstable chromium BraveSoftware microsoft-edge vivaldi opera mozilla Slack Signal`);

const IN_DATA = words('keyrings kwalletd gem/credentials uv/credentials com.vercel.cli fish/fish_history');

/** Variables that name a file or a folder with credentials, or a socket. */
const PATH_VARIABLES = words(`SSH_AUTH_SOCK GNUPGHOME AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE
  GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR NETRC XAUTHORITY`);

/** Credentials for clouds, forges and registries, and the addresses of the desktop's own services. */
const SERVICE_VARIABLES = new RegExp(
  `^(${words(`AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|CONTAINER_.*) (AZURE|ARM)_CLIENT_SECRET
    CLOUDSDK_AUTH_ACCESS_TOKEN CLOUDFLARE_API_(TOKEN|KEY) TF_TOKEN_.* (GH|GITHUB)_(ENTERPRISE_)?TOKEN OP_SESSION_.* BW_SESSION
    (GITLAB|NPM|NPM_AUTH|NODE_AUTH|YARN_NPM_AUTH|UV_PUBLISH|PYPI|HF|VAULT|VERCEL|NETLIFY_AUTH|FLY_API|DIGITALOCEAN_ACCESS)_TOKEN
    (TWINE|DOCKER|UV_INDEX_.*|POETRY_HTTP_BASIC_.*)_PASSWORD POETRY_PYPI_TOKEN_.* CARGO_REGISTR(Y|IES_.*)_TOKEN
    (HEROKU|GEM_HOST)_API_KEY npm_config_.*_(auth|authToken|password)
    SSH_AUTH_SOCK SSH_AGENT_PID DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY TMUX`).join('|')})$`,
  'i',
);

const MODEL_KEYS =
  /^((ANTHROPIC|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|OPENROUTER|OPENCODE|GROQ|MISTRAL|DEEPSEEK|XAI|CEREBRAS|TOGETHER|FIREWORKS|MOONSHOT|ZAI|DASHSCOPE)_API_KEY|ANTHROPIC_(AUTH_TOKEN|CUSTOM_HEADERS)|CLAUDE_CODE_OAUTH_.*TOKEN|AWS_BEARER_TOKEN_BEDROCK|MUSTER_(ACCOUNT|DECLINED)_KEY)$/;

export const isServiceVariable = (name: string): boolean => SERVICE_VARIABLES.test(name);
export const isModelKey = (name: string): boolean => MODEL_KEYS.test(name);

export function secretPaths(home: string, env: Environment): string[] {
  const under = (folders: (string | undefined)[], names: string[]): string[] =>
    folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  return [
    ...under([home], IN_HOME),
    ...under([join(home, '.config'), env.XDG_CONFIG_HOME], IN_CONFIG),
    ...under([join(home, '.local/share'), env.XDG_DATA_HOME], IN_DATA),
    ...under([env.CARGO_HOME], ['credentials', 'credentials.toml']),
    ...PATH_VARIABLES.flatMap((name) => env[name]?.split(':') ?? []).filter((path) => path.startsWith('/')),
  ];
}

export function dockerSockets(home: string, { DOCKER_HOST = '', XDG_RUNTIME_DIR }: Environment): string[] {
  const inHome = ['.docker/run', '.docker/desktop', '.colima/default', '.orbstack/run', '.rd'];
  return [
    ...(DOCKER_HOST.startsWith('unix://') ? [DOCKER_HOST.slice('unix://'.length)] : []),
    ...['/var/run', XDG_RUNTIME_DIR, ...inHome.map((folder) => join(home, folder))].flatMap((folder) =>
      folder ? join(folder, 'docker.sock') : [],
    ),
  ];
}
