import fs from 'node:fs';
import { join } from 'node:path';
import { generateSkills } from './generate.js';

/** A marketplace folder whose plugins are all on in `home`, each with its share of the skills, a hook and a server. */
export function generatePlugins(shop, home, { plugins, skills }) {
  const write = (file, value) => {
    fs.mkdirSync(join(file, '..'), { recursive: true });
    fs.writeFileSync(file, JSON.stringify(value, null, 2));
  };
  const names = Array.from({ length: plugins }, (_, index) => `kit-${index}`);
  for (const name of names) {
    write(join(shop, name, '.claude-plugin/plugin.json'), { name, version: '1.0.0' });
    write(join(shop, name, 'hooks/hooks.json'), {
      hooks: { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] },
    });
    write(join(shop, name, '.mcp.json'), { mcpServers: { notes: { command: 'true' } } });
    fs.mkdirSync(join(shop, name, 'skills'));
  }
  const generated = join(generateSkills(shop, skills), '.claude/skills');
  for (const [index, skill] of fs.readdirSync(generated).entries())
    fs.renameSync(join(generated, skill), join(shop, names[index % plugins], 'skills', skill));

  const byId = (value) => Object.fromEntries(names.map((name) => [`${name}@shop`, value(name)]));
  const entries = names.map((name) => ({ name, source: `./${name}` }));
  write(join(shop, '.claude-plugin/marketplace.json'), { name: 'shop', owner: { name: 'Shop' }, plugins: entries });
  write(join(home, '.claude/settings.json'), { enabledPlugins: byId(() => true) });
  write(join(home, '.claude/plugins/known_marketplaces.json'), {
    shop: { source: { source: 'git' }, installLocation: shop },
  });
  write(join(home, '.claude/plugins/installed_plugins.json'), {
    version: 2,
    plugins: byId((name) => [{ scope: 'user', installPath: join(shop, name), version: '1.0.0' }]),
  });
  return shop;
}
