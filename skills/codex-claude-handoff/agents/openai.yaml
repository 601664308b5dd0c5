interface:
  display_name: "Codex-Claude Handoff"
  short_description: "Build what Claude specified, and answer its review"
  default_prompt: "Use $codex-claude-handoff to take your turn on this project's current feature."
