package doctest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

const root = "../.."

// page is a Markdown file, split into its code blocks and all else.
type page struct {
	path   string // from the root, with slashes
	prose  string
	blocks []block
}

// block is a code block. One that is indented instead of fenced has no language.
type block struct {
	where    string
	language string
	note     string // the HTML comment before it
	code     string
}

// noted returns the rest of the block's comment, if that starts with the key.
func (b block) noted(key string) (string, bool) {
	value, ok := strings.CutPrefix(b.note, key+": ")
	return value, ok
}

var (
	fenced   = regexp.MustCompile("(?m)^(?: *<!-- (.*) -->\n)? *```(.*)\n((?s:.*?))^ *```$")
	indented = regexp.MustCompile(`\n\n(?: {4}|\t).*`)
)

func parsePage(path, text string) page {
	p := page{path: path}
	at := func(text string, offset int) string {
		return fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:offset], "\n"))
	}
	for _, m := range fenced.FindAllStringSubmatchIndex(text, -1) {
		b := block{where: at(text, m[4]), language: text[m[4]:m[5]], code: text[m[6]:m[7]]}
		if m[2] >= 0 {
			b.note = text[m[2]:m[3]]
		}
		p.blocks = append(p.blocks, b)
	}
	p.prose = fenced.ReplaceAllStringFunc(text, func(block string) string {
		return strings.Repeat("\n", strings.Count(block, "\n")) // so that lines keep their numbers
	})
	for _, m := range indented.FindAllStringIndex(p.prose, -1) {
		p.blocks = append(p.blocks, block{where: at(p.prose, m[1])})
	}
	return p
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	must.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// manual returns the README, and then the pages under docs/.
func manual(t *testing.T) []page {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	must.NoError(t, err)
	must.SliceNotEmpty(t, files)
	pages := []page{parsePage("README.md", read(t, "README.md"))}
	for _, file := range files {
		path := "docs/" + filepath.Base(file)
		pages = append(pages, parsePage(path, read(t, path)))
	}
	return pages
}

func TestAPageIsSplitIntoProseAndBlocks(t *testing.T) {
	t.Parallel()
	p := parsePage("p.md", "# P\n\n<!-- not run: why -->\n```sh\n# a\n\n    b\n```\n\n    c\n\n```\nd\n```\n")
	must.Eq(t, []block{
		{where: "p.md:4", language: "sh", note: "not run: why", code: "# a\n\n    b\n"},
		{where: "p.md:12", code: "d\n"},
		{where: "p.md:10"},
	}, p.blocks)
	must.Eq(t, []string{"#", "P", "c"}, strings.Fields(p.prose))
}
