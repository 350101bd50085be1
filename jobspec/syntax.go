package jobspec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// parseBody parses HCL text, once it is known to be within the limits.
func parseBody(filename string, text []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	if diags := checkSize(filename, text); diags.HasErrors() {
		return nil, diags
	}
	text = mendHeredocOpeners(text)
	if diags := checkTokens(filename, text); diags.HasErrors() {
		return nil, diags
	}
	file, diags := hclsyntax.ParseConfig(text, filename, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags[:1] // the rest mostly follow from the first
	}
	return file.Body.(*hclsyntax.Body), nil
}

// arguments returns a body's arguments in the order they are written.
func arguments(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	})
}

func checkSyntaxLimits(filename string, text []byte) hcl.Diagnostics {
	if diags := checkSize(filename, text); diags.HasErrors() {
		return diags
	}
	return checkTokens(filename, text)
}

// checkSize bounds the work of the lexer.
func checkSize(filename string, text []byte) hcl.Diagnostics {
	if len(text) > maxHCLBytes {
		return faultf(lineOf(filename, 1), "the file is larger than the limit of %d MiB for HCL", maxHCLBytes>>20)
	}
	if countWords(text) > maxHCLWords {
		return faultf(lineOf(filename, 1), "the file has more than the limit of %d words and symbols", maxHCLWords)
	}
	return nil
}

// checkTokens looks at the tokens alone, because the parser is recursive and a
// stack overflow cannot be recovered from.
func checkTokens(filename string, text []byte) hcl.Diagnostics {
	tokens, _ := hclsyntax.LexConfig(text, filename, hcl.InitialPos) // the parser reports bad tokens
	n := nesting{levels: []level{{closer: hclsyntax.TokenEOF}}}
	for _, token := range tokens {
		if err := cmp.Or(checkToken(token), n.advance(token)); err != nil {
			return faultf(token.Range, "%v", err)
		}
	}
	return nil
}

// countWords is about the most tokens that text can hold.
func countWords(text []byte) (count int) {
	inWord := false
	for _, c := range string(text) {
		isLetter := c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c)
		if c != ' ' && (!isLetter || !inWord) {
			count++
		}
		inWord = isLetter
	}
	return count
}

func checkToken(token hclsyntax.Token) error {
	switch {
	case token.Type == hclsyntax.TokenNumberLit:
		return checkNumeral(string(token.Bytes))
	case token.Type == hclsyntax.TokenInvalid && string(token.Bytes) == "\r":
		return errors.New("there is a stray carriage return (CR), which ends no line in this file; remove it, or add a line feed")
	case token.Type == hclsyntax.TokenIdent && len(token.Bytes) > maxNameBytes:
		return fmt.Errorf("a name is longer than the limit of %d bytes", maxNameBytes)
	}
	return nil
}

// nesting bounds the depth of the tree that tokens will parse to.
type nesting struct {
	levels   []level
	depth    int   // open brackets, plus every level's chain
	joining  int64 // see maxTextJoining
	previous hclsyntax.TokenType
}

// level is an open bracket or string.
type level struct {
	closer    hclsyntax.TokenType
	chain     int // operators in the current item, or open %{ if } and %{ for }
	textBytes int64
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// chaining tokens put what is beside them one level deeper, as in !!x and x[i][j].
var chaining = []hclsyntax.TokenType{
	hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenOBrack, hclsyntax.TokenDot,
	hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
	hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
	hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq,
}

func (n *nesting) advance(token hclsyntax.Token) error {
	top := &n.levels[len(n.levels)-1]
	switch token.Type {
	case hclsyntax.TokenComment, hclsyntax.TokenNewline:
		return nil
	case top.closer:
		n.depth -= 1 + top.chain
		n.levels = n.levels[:len(n.levels)-1]
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		n.lengthen(top, -top.chain)
	case hclsyntax.TokenStringLit, hclsyntax.TokenQuotedLit, hclsyntax.TokenTemplateInterp:
		const pointerBytes = 16
		top.textBytes += int64(len(token.Bytes)) + pointerBytes
		if n.joining += top.textBytes; n.joining > maxTextJoining {
			return errors.New("strings are longer than the limit of about 10,000 lines; read long ones with file()")
		}
	case hclsyntax.TokenIdent:
		if n.previous == hclsyntax.TokenTemplateControl {
			n.directive(string(token.Bytes))
		}
	}
	if slices.Contains(chaining, token.Type) {
		n.lengthen(top, 1)
	}
	if closer, opens := closers[token.Type]; opens {
		n.levels = append(n.levels, level{closer: closer})
		n.depth++
	}
	n.previous = token.Type
	if n.depth > maxDepth {
		return errTooDeep
	}
	return nil
}

// directive accounts for the keyword of a %{ ... } in the string around it.
func (n *nesting) directive(keyword string) {
	text := &n.levels[len(n.levels)-2]
	switch keyword {
	case "if", "for":
		n.lengthen(text, 1)
	case "endif", "endfor":
		n.lengthen(text, -min(1, text.chain))
	}
}

func (n *nesting) lengthen(l *level, by int) {
	l.chain += by
	n.depth += by
}
