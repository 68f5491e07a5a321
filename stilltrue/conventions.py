"""What each host loads from a repository, as data. Paths are relative to any folder in which the host may start."""

from typing import NamedTuple


class Convention(NamedTuple):
    """`instructions` load at the start, from the root down to the working folder. Of its groups only the first that
    has a file loads: in the whole project, or in each folder if `chooses_per_folder`.

    `rules` load at the start too, unless their front matter ties them to some files. `memory` and the Markdown in the
    `skills` folders (subagents and slash commands among them) load on demand. `@imports` are followed for
    `import_hops`, and `hooks` are the settings that name scripts to run.
    """

    name: str
    title: str
    instructions: tuple[tuple[str, ...], ...] = ()
    rules: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    hooks: tuple[str, ...] = ()
    import_hops: int = 0
    chooses_per_folder: bool = False

    @property
    def standing(self) -> tuple[str, ...]:
        return (*(name for group in self.instructions for name in group), *self.rules)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.standing, *(f"{folder}/**/*.md" for folder in (*self.skills, *self.memory)))


CLAUDE = Convention(
    "claude",
    "Claude Code",
    instructions=(("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md", ".claude/AGENTS.md")),
    rules=(".claude/rules/**/*.md",),
    skills=(".claude/skills", ".claude/agents", ".claude/commands"),
    memory=(".claude/agent-memory", ".claude/agent-memory-local", ".claude/memory"),
    hooks=(".claude/settings.json", ".claude/settings.local.json"),
    import_hops=4,
)
CODEX = Convention(
    "codex",
    "Codex",
    instructions=(("AGENTS.override.md",), ("AGENTS.md",)),
    skills=(".agents/skills", ".codex/skills"),
    hooks=(".codex/hooks.json",),
    chooses_per_folder=True,
)
CODEX_MAX_BYTES = 32 << 10  # of all that it loads from a project, unless `project_doc_max_bytes` says otherwise

CONVENTIONS = (
    CLAUDE,
    CODEX,
    Convention(
        "gemini",
        "Gemini CLI",
        instructions=(("GEMINI.md",),),
        skills=(".gemini/skills", ".agents/skills", ".gemini/agents"),
        hooks=(".gemini/settings.json",),
        import_hops=5,
    ),
    Convention(
        "qwen",
        "Qwen Code",
        instructions=(("QWEN.md", "AGENTS.md"),),
        rules=(".qwen/rules/**/*.md",),
        skills=(".qwen/skills", ".qwen/agents", ".qwen/commands"),
        memory=(".qwen/team-memory",),
        hooks=(".qwen/settings.json",),
        import_hops=5,
    ),
    Convention(
        "qoder",
        "Qoder",
        instructions=(("AGENTS.md", "AGENTS.local.md"),),
        rules=(".qoder/rules/**/*.md",),
        skills=(".qoder/skills", ".qoder/agents", ".qoder/commands"),
        hooks=(".qoder/settings.json", ".qoder/settings.local.json"),
    ),
    Convention(
        "hermes", "Hermes", ((".hermes.md",), ("HERMES.md",), ("AGENTS.md",), ("CLAUDE.md",), (".cursorrules",))
    ),
    Convention(
        "cursor",
        "Cursor",
        instructions=(("AGENTS.md", ".cursorrules"),),
        rules=(".cursor/rules/**/*.md", ".cursor/rules/**/*.mdc"),
        skills=(".cursor/skills", ".cursor/agents", ".cursor/commands"),
        hooks=(".cursor/hooks.json",),
    ),
    Convention(
        "copilot",
        "Copilot",
        instructions=((".github/copilot-instructions.md", "AGENTS.md"),),
        rules=(".github/instructions/**/*.md",),
        skills=(".github/skills", ".github/agents", ".github/prompts", ".github/chatmodes"),
        hooks=(".github/hooks/*.json",),
    ),
    Convention(
        "cline",
        "Cline",
        instructions=((".clinerules",),),
        rules=(".clinerules/**/*.md", ".clinerules/**/*.txt", ".cline/rules/**/*.md"),
        skills=(".cline/skills", ".cline/agents"),
        memory=("memory-bank",),
    ),
    Convention(
        "roo",
        "Roo Code",
        instructions=(("AGENTS.md", ".roorules"),),
        rules=(".roo/rules*/**/*.md", ".roo/rules*/**/*.txt", ".roorules-*"),
        skills=(".roo/skills", ".roo/skills-*", ".roo/commands"),
    ),
    Convention("continue", "Continue", ((".continuerules",),), (".continue/rules/**/*.md",), (".continue/prompts",)),
    Convention("amazonq", "Amazon Q", (("AmazonQ.md", "AGENTS.md"),), (".amazonq/rules/**/*.md",)),
    Convention("kiro", "Kiro", (("AGENTS.md",),), (".kiro/steering/**/*.md",), (".kiro/skills",)),
    Convention(
        "windsurf",
        "Windsurf",
        instructions=(("AGENTS.md", ".windsurfrules"),),
        rules=(".windsurf/rules/**/*.md",),
        skills=(".windsurf/skills", ".windsurf/workflows"),
        hooks=(".windsurf/hooks.json",),
    ),
    Convention(
        "opencode",
        "opencode",
        instructions=(("AGENTS.md",), ("CLAUDE.md",)),
        skills=tuple(f".opencode/{name}{plural}" for name in ("skill", "agent", "command") for plural in ("", "s")),
    ),
    Convention("amp", "Amp", (("AGENTS.md",), ("AGENT.md",), ("CLAUDE.md",)), chooses_per_folder=True),
    Convention("serena", "Serena", memory=(".serena/memories",)),
)

HOOK_SETTINGS = tuple(place for convention in CONVENTIONS for place in convention.hooks)
LOCAL_SETTINGS = tuple(place for place in HOOK_SETTINGS if place.endswith(".local.json"))
TOML_PROMPTS = (".gemini/commands/**/*.toml", ".qwen/commands/**/*.toml", ".codex/agents/*.toml")
