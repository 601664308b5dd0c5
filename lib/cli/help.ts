import { cac } from 'cac';
import { isNamed } from './arguments.ts';
import { type Command, commonOptions, type Script } from './options.ts';

export function printHelp(script: Script, chosen: Command | undefined): void {
  const cli = cac(script.name);
  for (const option of Object.values(commonOptions)) cli.option(option.syntax, option.help);
  let page = cli.globalCommand;
  for (const row of script.commands) {
    const positionals = Object.values(row.options).filter((option) => !isNamed(option));
    const entry = cli.command([row.name, ...positionals.map((option) => option.syntax)].join(' '), row.summary);
    for (const option of Object.values(row.options).filter(isNamed)) entry.option(option.syntax, option.help);
    for (const example of row.examples) {
      for (const target of [entry, cli.globalCommand]) target.example(`  $ ${script.name} ${row.name} ${example}`);
    }
    if (row !== chosen) continue;
    page = entry;
    page.usage([entry.rawName, ...positionals.map((option) => `    ${option.syntax}  ${option.help}`)].join('\n'));
  }
  cli.globalCommand.helpCallback = (sections) => [
    { body: chosen?.summary ?? `Run "${script.name} <command> --help" for a command's options.` },
    ...sections.slice(1).filter((section) => !section.title?.startsWith('For more info')),
  ];
  page.outputHelp();
}
