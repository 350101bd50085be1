package jobspec

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// growing applies a step, in which X is the last result, many times.
func growing(first, step string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "locals {\nv0 = %s\n", first)
	for i := range 300 {
		fmt.Fprintf(&text, "v%d = %s\n", i+1, strings.ReplaceAll(step, "X", fmt.Sprint("local.v", i)))
	}
	return text.String() + "}\n" + inJob("")
}

func TestLimits(t *testing.T) {
	const (
		deep     = "nested deeper than the limit"
		work     = "produce more than the limit"
		many     = "a value has more than the limit"
		huge     = "a number is outside the limit"
		megabyte = `format("%1000000s", "")`
	)
	repeat := strings.Repeat
	value := func(expr string) string { return inConfig("v = " + expr) }
	aliases := `a0: &a0 [1]\n`
	for i := range 60 {
		aliases += fmt.Sprintf(`a%d: &a%[1]d [*a%d, *a%[2]d]\n`, i+1, i)
	}
	for name, c := range map[string]struct{ text, want string }{
		"file size":        {repeat(" ", maxFileBytes+1), "larger than the limit of 8 MiB"},
		"HCL size":         {repeat(" ", maxHCLBytes+1), "larger than the limit of 2 MiB"},
		"tokens":           {repeat("(", maxHCLWords+1), "words and symbols"},
		"long name":        {repeat("a", maxNameBytes+1), "a name is longer"},
		"long heredoc":     {value("<<E\n" + repeat("a\n", 30_000) + "E"), "strings are longer"},
		"blocks in blocks": {repeat("a {\n", 300), deep},
		"wrong closers":    {value(repeat("(]", 300)), deep},
		"negations":        {value(repeat("!", 300) + "true"), deep},
		"conditionals":     {value("(" + repeat("true ? 1 :\n", 300) + "1)"), deep},
		"splats":           {value("[1]" + repeat("[*]", 300)), deep},
		"directives":       {value(`"` + repeat("%{ if true }", 300) + `"`), deep},
		"labels":           {inConfig("a" + repeat(" b", 300) + " {}"), deep},
		"JSON depth":       {repeat("[", 300), deep},
		"JSON objects":     {`{"TaskGroups": [` + repeat("{},", maxBlocks), "100000 blocks"},
		"deepening":        {growing("1", "[X]"), deep},
		"doubling text":    {growing(`"a"`, `"${X}${X}"`), work},
		"doubling lists":   {growing("1", "[X, X]"), many},
		"doubling types":   {growing("[]", "true ? [] : [{ a = X, b = X }]"), many},
		"squaring":         {growing("2", "X * X"), huge},
		"loop":             {value("[for i in range(1000) : strlen(" + `"` + repeat("a", 100_000) + `"` + " == i ? 1 : 2)]"), work},
		"hidden by try":    {growing(`"a"`, `try("${X}${X}", "")`), work},
		"setproduct":       {value("setproduct(range(999), range(999), range(999))"), many},
		"split":            {value(`split("", ` + megabyte + ")"), many},
		"format":           {value(`format("%9999999999s", "")`), work},
		"formatlist":       {value(`formatlist("%999999s", range(999))`), work},
		"indent":           {value(`indent(1e12, "a\nb")`), work},
		"join":             {value("join(" + megabyte + ", range(999))"), work},
		"replace":          {value("replace(" + megabyte + `, "", ` + megabyte + ")"), work},
		"regex_replace":    {value("regex_replace(" + megabyte + `, "( ?){1000}x", "")`), work},
		"YAML aliases":     {value(`yamldecode("` + aliases + `")`), work},
		"YAML depth":       {value(`yamldecode("` + repeat("- ", 300) + `")`), deep},
		"jsondecode":       {value(`jsondecode("` + repeat("[", 300) + `")`), deep},
		"bcrypt":           {value(`bcrypt("a", 31)`), "cost is above the limit"},
		"literal exponent": {value("1e600000000"), huge},
		"operand exponent": {value(`"1e600000000" % 3`), huge},
		"format exponent":  {value(`format("%[2]d", 1, "1e600000000")`), huge},
		"argument":         {value(`floor("1e600000000")`), huge},
		"set of numbers":   {value(`convert(["1e600000000"], set(number))`), huge},
		"digits":           {value(`abs("` + repeat("1", maxDigits+1) + `")`), "digits"},
		"dynamic": {
			inConfig("dynamic \"a\" {\nfor_each = range(1000)\ncontent {\n" + repeat("b {}\n", 101) + "}\n}"), "100000 blocks",
		},
	} {
		t.Run(name, func(t *testing.T) {
			message := refusal(t, c.text, Options{})
			must.RegexMatch(t, located, message)
			must.StrContains(t, message, c.want)
		})
	}
}

func TestLargeJobIsWithinTheLimits(t *testing.T) {
	text := `locals { sizes = { for i in range(1000) : "g${i}" => i } }` + "\n" + inJob(`
dynamic "group" {
  for_each = local.sizes
  labels   = [group.key]
  content {
    count = local.sizes[group.key] % 2
    task "t" { driver = "raw_exec" }
  }
}
meta {
  text = <<E
`+strings.Repeat("%{ if true }${a.b[0]}%{ endif } and text\n", 1000)+"E\n}")
	job, _, err := parse(t, text, Options{}).Job()
	must.NoError(t, err)
	must.Len(t, 1000, job.Groups)
}

func TestDeadline(t *testing.T) {
	e := newEvaluator(nil)
	e.deadline = time.Time{}
	e.spend(hcl.Range{}, 1)
	must.ErrorContains(t, e.diagnostics(), errTooSlow.Error())
}

var located = regexp.MustCompile(`^f:\d+: `)

func FuzzParse(f *testing.F) {
	f.Add(shop(f))
	f.Add(inConfig("dynamic \"m\" {\nfor_each = { a = 1 }\nlabels = [m.key]\ncontent { v = \"%{ for x in [m.value] }${x}${y}%{ endfor }\" }\n}"))
	f.Add(inConfig(`v = try(format("%5.1f", jsondecode("[1]")[0] * 2), convert([], list(any)), null)`))
	f.Add("variable a {\ntype = set(number)\ndefault = [1]\n}\n" + inJob("vault {}\ntask t {\nscaling cpu {}\nidentity {}\n}\nconstraint { is_set = 1 }"))
	f.Add(`{"Job": {"ID": "j", "Meta": {"a": "b"}, "TaskGroups": [{"Name": "g", "Volumes": {"v": {}}, "Tasks": [{"Config": {"a": [1]}}]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f", []byte(text), Options{})
		if err == nil {
			_, _, err = file.Job()
		}
		if err != nil {
			must.ErrorIs(t, err, structs.ErrInvalid)
			must.RegexMatch(t, located, err.Error()) // a recovered panic has no line
		}
	})
}
