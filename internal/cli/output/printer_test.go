package output

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"
)

// onTerminal returns a printer that takes its stream for a terminal of the usual size.
func onTerminal(to io.Writer) *Printer {
	p := New(to)
	p.isTerminal, p.redraws, p.colour = true, true, true
	return p
}

func TestPrinterSpellsOutControlCharacters(t *testing.T) {
	var out strings.Builder
	_, err := io.Copy(New(&out), iotest.OneByteReader(strings.NewReader("é\x1b[2J\r\u009b\u202e\x9b\t世\n")))
	must.NoError(t, err)
	must.Eq(t, `é\u001b[2J\u000d\u009b\u202e`+"\ufffd\t世\n", out.String())
}

func TestPrintedJSONKeepsItsMeaning(t *testing.T) {
	const text = "a\x1b\x7f\u009b\u202e\\\u009b<b>"
	var out strings.Builder
	must.NoError(t, onTerminal(&out).JSON(text))
	must.StrNotContains(t, out.String(), "\u009b")
	var back string
	must.NoError(t, json.Unmarshal([]byte(out.String()), &back))
	must.Eq(t, text, back)
}

func TestCellsStayInTheirRowAndColumn(t *testing.T) {
	var out strings.Builder
	rows := NewTable("A", "B")
	rows.Add("x\ny\tz", "")
	rows.Add("世界e\u0301", "wide")
	New(&out).Table(rows)
	must.Eq(t, "A"+strings.Repeat(" ", 16)+"B\n"+`x\u000ay\u0009z  -`+"\n世界e\u0301"+strings.Repeat(" ", 12)+"wide\n", out.String())
}

func TestOnlyStatusesAreColoured(t *testing.T) {
	var out strings.Builder
	rows := NewTable("ID", "Status")
	rows.Add("failed", "dead (failed)")
	rows.Add("\x1b[5m", "running")
	onTerminal(&out).Table(rows)
	must.Eq(t, "\x1b[1mID\x1b[0m         \x1b[1mStatus\x1b[0m\n"+
		"failed     \x1b[31mdead (failed)\x1b[0m\n"+
		`\u001b[5m`+"  \x1b[32mrunning\x1b[0m\n", out.String())
}

func TestLogsAreMadeSafeOnlyForATerminal(t *testing.T) {
	const log = "\x1b[31mred\r\n"
	for want, open := range map[string]func(io.Writer) *Printer{log: New, `\u001b[31mred` + "\n": onTerminal} {
		var out strings.Builder
		_, err := io.WriteString(open(&out).Verbatim(), log)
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
	New(&writes).Table(Fields(map[string]string{"HTTP": "here", "RPC": "there"}))
	must.Eq(t, eachWrite{"HTTP  = here\nRPC   = there\n"}, writes)
}

const eraseOne = "\r\x1b[1A\x1b[J"

func TestOtherOutputGoesAboveWhatIsRedrawn(t *testing.T) {
	var writes eachWrite
	p := onTerminal(&writes)
	p.RedrawLine("one")
	p.RedrawLine("one")
	p.Linef("news")
	p.RedrawLine(strings.Repeat("世", 50))
	p.Erase()
	must.Eq(t, eachWrite{"one\n", eraseOne, "news\n", "one\n", eraseOne, strings.Repeat("世", 39) + "\n", eraseOne}, writes)
}

func TestAMeterRedrawsOnlyOnATerminal(t *testing.T) {
	play := func(open func(io.Writer) *Printer) string {
		var out strings.Builder
		meter := open(&out).Meter()
		for _, done := range []int64{0, 1, 5, 10} {
			meter.Show("placing", done, 10)
		}
		meter.Close()
		meter.Show("too late", 1, 10)
		return out.String()
	}
	must.Eq(t, "placing\nplacing, 50%\n", play(New))
	must.StrHasSuffix(t, "[##########          ]  50%  placing\n"+eraseOne+"[####################] 100%  placing\n"+eraseOne, play(onTerminal))
}

func TestATransferOfUnknownSizeTellsOfEachDoubling(t *testing.T) {
	var out strings.Builder
	_, err := io.CopyN(New(&out).Meter().Transfer("Saving", 0), strings.NewReader(strings.Repeat("x", 5<<20)), 5<<20)
	must.NoError(t, err)
	must.Eq(t, "Saving\nSaving, 1.0 MiB\nSaving, 2.0 MiB\nSaving, 4.0 MiB\n", out.String())
}

func TestWaitingCountsSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var writes eachWrite
		stop := onTerminal(&writes).Waiting("Copying")
		time.Sleep(1500 * time.Millisecond) // of virtual time
		stop()
		must.Eq(t, eachWrite{"Copying  0s\n", eraseOne, "Copying  1s\n", eraseOne}, writes)
	})
}
