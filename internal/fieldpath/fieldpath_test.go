package fieldpath

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

func TestPathSpellsBlocksAsAJobFileDoes(t *testing.T) {
	var p Path
	must.Nil(t, p.To(""))
	p.EnterLabelled("group", "a\"b\n")
	p.Enter("resources")
	p.EnterNth("constraint", 0)
	must.Eq(t, []string{`group "a\"b\n"`, "resources", "constraint", "value"}, p.To("value"))
	p.Leave()
	p.EnterNth("constraint", 1)
	must.Eq(t, []string{`group "a\"b\n"`, "resources", "constraint #2"}, p.To(""))
}

func TestQuoteCutsBetweenCharacters(t *testing.T) {
	must.Eq(t, `"x`+strings.Repeat("é", 59)+`..."`, Quote("x"+strings.Repeat("é", 500)))
}

func TestListIsBounded(t *testing.T) {
	var list List[Finding]
	for i := range MaxFindings + 7 {
		list.Add(new(Path), "count", "%d", i)
	}
	must.Eq(t, MaxFindings+7, list.Len())
	must.Eq(t, []Finding{{Field: []string{"count"}, Message: "99"}, {Message: "and 7 more"}}, list.All()[MaxFindings-1:])
}

func TestAddOnceCountsRepeats(t *testing.T) {
	var list List[Finding]
	for _, field := range []string{"a", "b", "c"} {
		list.AddOnce(new(Path), field, "100% inert")
	}
	must.Eq(t, []Finding{{Field: []string{"a"}, Message: "100% inert (here and in 2 more)"}}, list.All())
}
