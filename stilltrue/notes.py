"""How large a note may be, and where projects usually commit theirs, in the syntax of `.gitignore`."""

MAX_NOTE_BYTES = 1 << 20

USUAL_NOTES = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "AGENT.md",
    "GEMINI.md",
    "QWEN.md",
    ".clinerules",
    ".cursorrules",
    ".windsurfrules",
    "**/.claude/agent-memory/**/*.md",
    "**/.claude/memory/**/*.md",
    "**/.claude/rules/**/*.md",
    "**/.cursor/rules/**/*.md",
    "**/.cursor/rules/**/*.mdc",
    "**/.github/copilot-instructions.md",
    "**/.github/instructions/**/*.md",
    "**/.kiro/steering/**/*.md",
    "**/.qwen/team-memory/**/*.md",
    "**/.serena/memories/**/*.md",
    "**/.windsurf/rules/**/*.md",
    "**/memory-bank/**/*.md",
    # These hold other people's notes about other people's code.
    "!**/node_modules/**",
    "!**/third_party/**",
    "!**/vendor/**",
)
