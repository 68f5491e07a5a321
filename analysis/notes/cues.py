"""Words by which a note shows that it does not simply assert what it mentions.

"Legacy", "dead" and "should be removed" are absent on purpose: each says that the thing is there.
"""

import re

from analysis.notes.blocks import CODE


def _cue(words: str, unspaced: str = "") -> str:
    """`words` match whole and outside paths; `unspaced` is for scripts that do not separate words."""
    pattern = rf"(?<![\w/.-])(?:{'|'.join(words.split()).replace('_', ' +')})(?![\w/]|[.-]\w)"
    return f"(?:{pattern}|{'|'.join(unspaced.split())})" if unspaced else pattern


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_REMOVED = _cue(
    r"""(?<!be\s)(?:removed|deleted|dropped|retired|eliminated|decommissioned|purged) gone ripped_out
    removid[oa]s? eliminad[oa]s? exclu[ií]d[oa]s? borrad[oa]s? supprim[ée]e?s? entfernt gelöscht rimoss[oaie]
    удал[её]н\w* usunięt\w+""",
    "删除 刪除 移除 删掉 已删 去掉 退役 废弃 下线 削除 廃止 삭제 제거",
)
_REPLACED = _cue(
    r"""(?<!be\s)(?:renamed|replaced|superseded|moved|migrated|relocated|merged|folded|consolidated|absorbed|inlined)
    renomead[oa]s? renombrad[oa]s? substitu[ií]d[oa]s? reemplazad[oa]s? movid[oa]s? renomm[ée]e?s? remplac[ée]e?s?
    umbenannt ersetzt verschoben переименован\w* замен[её]н\w* перенес[её]н\w*""",
    "改名 重命名 更名 替换 取代 替代 并入 合并 迁移 改为 改成 置き換え 移行 リネーム 대체 변경됨",
)
_FORMERLY = _cue(
    r"""old former formerly previous previously originally obsolete used_to no_longer anymore was
    antig[oa]s? antigu[oa]s? anteriormente ancien(?:ne)?s? früher ehemals ранее раньше стар(?:ый|ая|ое|ые)""",
    "原名 原来 原先 曾 旧 不再 以前 之前 历史 (?<![\u4e00-\u9fff])原(?=\\s) 以前の 기존 이전",
)
_CHANGED = _cue(
    """remove removes removing removal delete deletes deleting deletion drop rename renames replace replaces replacing
    replacement supersedes extracted split deprecated instead stale outdated reverted abandoned mismatch\\w* typo"""
)
_NEGATION = _cue(
    r"""no not never without neither nor cannot \w+n't avoid forbidden banned missing absent lacks? non-?existent
    instead_of rather_than unlike não nunca sem sin nicht kein\w* pas не нет""",
    "不存在 没有 不要 不用 不是 禁止 别再 勿 ない 禁止 없 않",
)
_PLANNED = _cue(
    r"""will would should could might may plan_to plans_to planned planning propos\w+ todo tbd future later eventually
    upcoming roadmap backlog next_steps? need_to needs needed to_be to_do to_(?:create|add|build|implement|write)
    create add extract introduce consider recommend\w* suggest\w* optional(?:ly)? pending not_yet
    criar crear adicionar añadir planejad[oa] futur[oa] geplant создать добавить""",
    r"计划 将来 待 建议 需要 未来 新增 创建 予定 今後 作成 예정 계획 \[\s\]",
)
_ILLUSTRATES = r"e\.g\.?,? eg examples? ex for_instance such_as like say exemplos? ejemplos? z\.b\. например"
_EXAMPLE = _cue(
    f"{_ILLUSTRATES} templates? conventions? naming hypothetical wrong bad incorrect anti-patterns?",
    "例如 比如 示例 例えば 예: ❌",
)
_ELSEWHERE = _cue(
    r"""upstream external third-party another other sibling separate remote library framework sdk generated generates?
    git-?ignored untracked uncommitted local-only locally outputs? writes? written creates created produces? saved?
    runtime temporary temp branch worktree"""
)

# What may stand between a cue and its mention: other names, and the glue of a list.
_GLUE = (
    rf"(?:[\s,/+&()*\"'{CODE}]|\b(?:and|or|the|an?|both|all|its|their)\b|\w+(?:[._/*-]+\w*)+|(?-i:\w*[a-z][A-Z]\w*))*+"
)
_FEW_WORDS = r"(?:(?!\b(?:in|from|to|with|by|for|of|on|at|into|use|via)\b)[\w-]+\s+){0,2}"
_WAS = r"(?:(?:was|were|is|are|has|have|had|been|now|also|all|both|since|fully|already|got|foi|foram|fue|wurde)\s+)"

REMOVED_BEFORE = _compile(rf"{_REMOVED}:?{_GLUE}{_FEW_WORDS}{_GLUE}$")
REMOVED_AFTER = _compile(
    rf"{_GLUE}{_FEW_WORDS}(?:{_WAS}+|[—–:|(-]+\s*|已经?|被)(?:{_REMOVED})|{_GLUE}{_REMOVED}\s*(?:$|[.,;)]|in\b)"
    rf"|{_GLUE}{_FEW_WORDS}(?:no longer exists?|do(?:es)?(?: not|n't) exist|不存在)"
)
NONE_BEFORE = _compile(rf"\bthere(?: is| are|'s) no{_GLUE}$")
NOWHERE_BEFORE = _compile(r"(?:\bthere(?: is|'s) no|(?:^\W*|\bwe\s+(?:have\s+)?)(?:removed|deleted))\s+$")
NOWHERE_AFTER = _compile(
    r"\s*(?:(?:file|function|class|method|module|script)\s+)?"
    r"(?:(?:was|has been|is)\s+(?:removed|deleted|gone)|no longer exists|does(?: not|n't) exist|已删除)"
)
NARROWED = _compile(
    r"^[^.;(—]{0,40}\b(?:from|in|on|for|of|call|calls|usage|import|when|if|after|before|by|and re\w+)\b"
    r"|^\s*[a-z]+s\b(?<!was)(?<!has)(?<!is)(?<!does)"
)
MISSING_BEFORE = _compile(r"^\W*(?:still )?missing\s+$")
IF_PRESENT = _compile(r"\b(?:if|when|where) (?:\w+ ){0,2}(?:present|exists?|available|any|needed)\b")
CONDITIONAL = _compile(r"\b(?:if|when|unless|whether|until|once|after|before)\b")
FORMER_BEFORE = _compile(
    rf"(?:{_FORMERLY}|{_cue('replaces replacing supersedes remove delete drop')}|{_REPLACED}(?:\s+from)?"
    rf"|{_cue('extracted_from split_from ported_from')}):?{_GLUE}{_FEW_WORDS}{_GLUE}$"
)
FORMER_AFTER = _compile(rf"{_GLUE}{_FEW_WORDS}(?:{_WAS}+|[—–:|(-]+\s*|已经?|被)?(?:{_REPLACED}|no longer\b)")
NEGATED_BEFORE = _compile(rf"{_NEGATION}:?\s*(?:(?:use|using|call|import|add|create|need|have)\s)?{_GLUE}$")
EXAMPLE_BEFORE = _compile(rf"{_cue(_ILLUSTRATES, '例如 比如 例えば')}:?{_GLUE}$")
ARROW_AFTER = _compile(rf"\s*(?:→|->|=>|⇒)\s*[\w{CODE}]")
ARROW_BEFORE = _compile(r"(?:→|->|=>|⇒)\s*$")
TWO_ARROWS_AFTER = _compile(r"\s*(?:→|->|=>|⇒)[^,;]{1,80}(?:→|->|=>|⇒)")

MIGRATION_TITLE = _compile(_cue(r"changed breaking migrat\w+ upgrad\w+ renames"))
PAST = _compile(f"{_REMOVED}|{_REPLACED}|{_FORMERLY}|{_CHANGED}")
PAST_TITLE = _compile(f"{_REMOVED}|{_REPLACED}|{_cue('history historical changelog old former previous before')}|历史")
REMOVAL_TITLE = _compile(rf"^\W*(?:\w+\s+){{0,2}}{_REMOVED}(?:\s+\w+){{0,2}}\W*(?:$|\()")
NEGATION = _compile(_NEGATION)
EXAMPLE = _compile(_EXAMPLE)
BECAME = _compile(rf"\s*(?:→|->|=>|\|)\s*{CODE}+[\s|]*")
UNTIED = _compile(f"{_PLANNED}|{_EXAMPLE}|{_ELSEWHERE}")
UNTIED_TITLE = _compile(f"{_PLANNED}|{_EXAMPLE}|{_cue('plan plans design adding creating new gaps? ideas? target')}")
RETIRED_BANNER = _compile(
    r"^[\W_]*(?:(?:status|note|update|warning)\W+)?"
    + _cue(
        "resolved obsolete superseded historical archived outdated deprecated retired obsoleto veraltet устарел\\w*",
        "已解决 已过时 已废弃 已归档 已失效 解決済",
    )
)
