package doctest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchors returns those that GitHub gives the page's headings.
func (p page) anchors() (anchors []string) {
	for _, m := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return anchors
}

func checkLink(pages []page, from page, target string) error {
	if strings.HasPrefix(target, "https://") {
		return nil
	}
	file, anchor, hasAnchor := strings.Cut(target, "#")
	to := from.path
	if file != "" {
		to = path.Join(path.Dir(from.path), file)
	}
	if _, err := os.Stat(filepath.Join(root, to)); err != nil {
		return fmt.Errorf("there is no file %s", to)
	}
	if hasAnchor && !slices.ContainsFunc(pages, func(p page) bool { return p.path == to && slices.Contains(p.anchors(), anchor) }) {
		return fmt.Errorf("%s has no heading #%s", to, anchor)
	}
	return nil
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for _, p := range pages {
		for _, m := range link.FindAllStringSubmatch(span.ReplaceAllString(p.prose, ""), -1) {
			if err := checkLink(pages, p, m[1]); err != nil {
				t.Errorf("%s: %v", p.path, err)
			}
		}
	}
	for _, broken := range []string{"docs/nothing.md", "docs/limits.md#nothing", "#nothing"} {
		must.Error(t, checkLink(pages, pages[0], broken))
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for _, p := range pages[1:] {
		row := regexp.MustCompile(`(?m)^\| \[[^]]+\]\(` + regexp.QuoteMeta(p.path) + `\) \|`)
		test.True(t, row.MatchString(pages[0].prose), test.Sprint(p.path, " has no row in the README"))
	}
}
