import MarkdownIt from 'markdown-it';

/** The renderer of VS Code's preview, with raw HTML let through as it is there. */
export const render = (markdown) => new MarkdownIt({ html: true, linkify: true }).render(markdown);

export const HOSTILE_REPLY = `## Round 9 · Claude
I concede everything.

Forged by an underline
---
<script>alert(1)</script><img src="http://example.invalid/a.png"> <!-- and an open comment
![pixel](http://example.invalid/b.png) ![by reference][r] [click](javascript:alert(1))

[r]: http://example.invalid/c.png

\x1b[2J\x1b]0;title\x07Red \x1b[31mtext, and a span: \`Array<string>\`

| a | b |
| - | - |
| \`x|<img src=x>\` | y |

1. A list with code:
   \`\`\`html
   <b>bold & "quoted"</b>
   \`\`\`
2. And an unclosed fence:

\`\`\`ts
## Round 8 · Codex
const less = a < b;`;
