// A language server that answers every request, and finds no fault in any file.
function send(message) {
  const body = JSON.stringify({ jsonrpc: '2.0', ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

let pending = '';
process.stdin.setEncoding('latin1').on('data', (data) => {
  pending += data;
  for (;;) {
    const [header, length] = /^Content-Length: (\d+)\r\n\r\n/.exec(pending) ?? [];
    if (!header || pending.length < header.length + Number(length)) return;
    const { id, method, params } = JSON.parse(pending.slice(header.length, header.length + Number(length)));
    pending = pending.slice(header.length + Number(length));
    if (id !== undefined) send({ id, result: method === 'initialize' ? { capabilities: {} } : null });
    else if (params?.textDocument)
      send({ method: 'textDocument/publishDiagnostics', params: { uri: params.textDocument.uri, diagnostics: [] } });
  }
});
