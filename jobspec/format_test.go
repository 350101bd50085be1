package jobspec_test

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sched/drover/jobspec"
)

func TestFormatKeepsHowAFileWasSaved(t *testing.T) {
	const (
		untidy = "job \"é\"{\n# note\ntype=\"batch\"\n\tregion =<<EOT  \n  as=is\nEOT\n}\n"
		tidy   = "job \"é\" {\n  # note\n  type   = \"batch\"\n  region = <<EOT\n  as=is\nEOT\n}\n"
	)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"plain": func(text string) string { return text },
		"crlf":  crlf,
		"bom":   func(text string) string { return "\ufeff" + text },
		"utf-16": func(text string) string {
			saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
			must.NoError(t, err)
			return saved
		},
	} {
		for _, text := range []string{untidy, tidy} {
			got, err := jobspec.Format(name, []byte(save(text)))
			must.NoError(t, err)
			must.Eq(t, save(tidy), string(got), must.Sprint(name))
		}
	}
}

func TestFormatRefusesWhatItCouldDamage(t *testing.T) {
	for text, want := range map[string]string{
		"\njob \"web\" {":                   "a.hcl:2",
		`{"Job": {}}`:                       "only HCL",
		"\ufeff# caf\xe9\n":                 "byte-order mark",
		"a = " + strings.Repeat("[", 10000): "limit",
	} {
		_, err := jobspec.Format("a.hcl", []byte(text))
		must.ErrorContains(t, err, want)
	}
}

func TestAStrayCarriageReturnIsNamed(t *testing.T) {
	_, err := jobspec.Format("f", []byte("a = 1\r\nb = 2\rc = 3\r\n"))
	must.ErrorContains(t, err, "f:2")
	must.ErrorContains(t, err, "stray carriage return")
}
