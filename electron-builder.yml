appId: dev.muster.app
productName: Muster
artifactName: muster-${version}-${os}-${arch}.${ext}
directories:
  output: dist
  buildResources: resources
files:
  - out/{main,preload,renderer,console}/**
  - resources/*.png
  - "!node_modules/node-pty/{src,deps,third_party,scripts}/**"
  - "!node_modules/node-addon-api/**"
  - "!node_modules/koffi/{doc,lib,vendor}/**"
asarUnpack:
  - node_modules/@koromix/**
  - node_modules/node-pty/**
# node-pty and koffi ship binaries that load in both Node and Electron.
npmRebuild: false
electronLanguages: [en-US]
electronFuses:
  # The keeper and the command are this binary, run as Node.
  runAsNode: true
  enableNodeOptionsEnvironmentVariable: false
  # The end-to-end tests drive the packaged app through this. With runAsNode on it gives nothing more away.
  enableNodeCliInspectArguments: true
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  # Setting a fuse breaks the signature without which Apple silicon runs nothing.
  resetAdHocDarwinSignature: true
linux:
  # scripts/package/deb.mjs makes the .deb.
  target: [tar.gz, AppImage]
  executableName: muster
  category: Development
  icon: resources/icon.png
  extraFiles:
    - { from: resources/bin, to: bin }
    - { from: resources/icon.svg, to: muster.svg }
    - &notices { from: out/THIRD-PARTY-NOTICES.txt, to: THIRD-PARTY-NOTICES.txt }
appImage:
  # The default is --no-sandbox.
  executableArgs: []
mac:
  target: [dmg]
  extraResources: [*notices]
  category: public.app-category.developer-tools
  icon: resources/icon.png
win:
  target: [nsis]
  icon: resources/icon.png
  extraFiles: [*notices]
nsis:
  oneClick: false
  deleteAppDataOnUninstall: false
