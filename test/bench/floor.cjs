// The least that any tool must do: start Node and read the files.
const fs = require('node:fs');

(function readAll(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) readAll(path);
    else if (entry.isFile() && path.endsWith('.md')) fs.readFileSync(path, 'utf8');
  }
})('.');
