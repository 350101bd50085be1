package jobspec

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// paddedOpener matches what may be a heredoc's opener with blanks after it.
var paddedOpener = regexp.MustCompile(`(<<-?[\pL_][\pL\pN\pM_-]*)([ \t]+)\n`)

// mendHeredocOpeners lets blanks follow <<EOF, which HCL does not. It moves them
// in front of the opener, so that all else keeps its offset in the text.
//
// Only the lexer can tell an opener from the like in a heredoc or a comment, so
// every match is mended on trial, and those that then open nothing are left alone.
func mendHeredocOpeners(text []byte) []byte {
	matches := paddedOpener.FindAllIndex(text, -1)
	if matches == nil {
		return text
	}
	trial := paddedOpener.ReplaceAll(text, []byte("${2}${1}\n"))
	tokens, _ := hclsyntax.LexConfig(trial, "", hcl.InitialPos) // the parser reports bad tokens
	openerEnds := map[int]bool{}
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenOHeredoc {
			openerEnds[token.Range.End.Byte] = true
		}
	}
	mended := slices.Clone(text)
	for _, match := range matches {
		if start, end := match[0], match[1]; openerEnds[end] {
			copy(mended[start:end], trial[start:end])
		}
	}
	return mended
}
