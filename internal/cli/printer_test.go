package cli

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/shoenig/test/must"
)

func TestPrinterSpellsOutControlCharacters(t *testing.T) {
	var out strings.Builder
	_, err := io.Copy(newPrinter(&out), iotest.OneByteReader(strings.NewReader("é\x1b[2J\r\u009b\u202e\x9b\t世\n")))
	must.NoError(t, err)
	must.Eq(t, `é\u001b[2J\u000d\u009b\u202e`+"\ufffd\t世\n", out.String())
}

func TestPrintedJSONKeepsItsMeaning(t *testing.T) {
	const text = "a\x1b\x7f\u009b\u202e\\\u009b<b>"
	var out strings.Builder
	must.NoError(t, newPrinter(&out).json(text))
	must.StrNotContains(t, out.String(), "\u009b")
	var back string
	must.NoError(t, json.Unmarshal([]byte(out.String()), &back))
	must.Eq(t, text, back)
}

func TestCellsStayInTheirRowAndColumn(t *testing.T) {
	var out strings.Builder
	rows := newTable("A", "B")
	rows.add("x\ny\tz", "")
	newPrinter(&out).table(rows)
	must.Eq(t, "A"+strings.Repeat(" ", 16)+"B\n"+`x\u000ay\u0009z  -`+"\n", out.String())
}

func TestLogsAreMadeSafeOnlyForATerminal(t *testing.T) {
	const log = "\x1b[31mred\r\n"
	for terminal, want := range map[bool]string{false: log, true: `\u001b[31mred` + "\n"} {
		var out strings.Builder
		a := &app{process: Process{Stdout: &out, Terminal: terminal}, out: newPrinter(&out)}
		_, err := io.WriteString(a.verbatim(), log)
		must.NoError(t, err)
		must.Eq(t, want, out.String())
	}
}

type eachWrite []string

func (w *eachWrite) Write(text []byte) (int, error) {
	*w = append(*w, string(text))
	return len(text), nil
}

func TestATableIsWrittenWhole(t *testing.T) {
	var writes eachWrite
	newPrinter(&writes).table(fieldsOf(map[string]string{"HTTP": "here", "RPC": "there"}))
	must.Eq(t, eachWrite{"HTTP  = here\nRPC   = there\n"}, writes)
}
