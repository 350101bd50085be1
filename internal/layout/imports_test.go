package layout

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"
)

// layers is the table of packages in docs/architecture.md: the patterns of each row, from the top.
type layers [][]string

var inBackquotes = regexp.MustCompile("`([^`]+)`")

func documentedLayers(t *testing.T) layers {
	t.Helper()
	page, err := os.ReadFile(moduleRoot + "/docs/architecture.md")
	must.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")

	var rows layers
	for line := range strings.Lines(section) {
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		var row []string
		for _, match := range inBackquotes.FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			row = append(row, match[1])
		}
		rows = append(rows, row)
	}
	must.SliceNotEmpty(t, rows)
	return rows
}

// rowOf returns the row that names a package, or else the first with a pattern for it, or -1.
func (l layers) rowOf(pkg string) int {
	if named := slices.IndexFunc(l, func(row []string) bool { return slices.Contains(row, pkg) }); named >= 0 {
		return named
	}
	return slices.IndexFunc(l, func(row []string) bool {
		return slices.ContainsFunc(row, func(pattern string) bool { return within(pkg, pattern) })
	})
}

func (l layers) faults(file source) (faults []string) {
	row := l.rowOf(file.pkg())
	if row < 0 {
		return []string{fmt.Sprintf("%s is not in the table", file.pkg())}
	}
	for _, imported := range file.imports() {
		if pkg, ours := strings.CutPrefix(imported, modulePrefix); ours && l.rowOf(pkg) > row {
			faults = append(faults, fmt.Sprintf("%s imports %s, which is below it", file.name, pkg))
		}
	}
	return faults
}

func TestImportsPointUpTheTableOfPackages(t *testing.T) {
	table := documentedLayers(t)
	for _, file := range sources(t) {
		for _, fault := range table.faults(file) {
			t.Error(fault)
		}
	}
}

func TestTheTableHasOnlyPackagesThatExist(t *testing.T) {
	for _, pattern := range slices.Concat(documentedLayers(t)...) {
		exists := slices.ContainsFunc(sources(t), func(file source) bool { return within(file.pkg(), pattern) })
		test.True(t, exists, test.Sprintf("%s is in the table, but not in the module", pattern))
	}
}

func TestABreachOfTheTableIsFound(t *testing.T) {
	table := layers{{"structs"}, {"agent/..."}}
	importing := func(name, pkg string) source {
		return mustParse(t, name, fmt.Sprintf("package p; import %q", modulePrefix+pkg))
	}
	test.SliceEmpty(t, table.faults(importing("agent/driver/a.go", "structs")))
	test.Eq(t, []string{"structs/a.go imports agent/driver, which is below it"}, table.faults(importing("structs/a.go", "agent/driver")))
	test.Eq(t, []string{"agents is not in the table"}, table.faults(importing("agents/a.go", "structs")))
}
