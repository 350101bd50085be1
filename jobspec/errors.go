package jobspec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/drover-sched/drover/structs"
)

// faultf returns one error at a place in a file.
func faultf(at hcl.Range, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: fmt.Sprintf(format, args...), Subject: &at}}
}

func lineOf(filename string, line int) hcl.Range {
	return hcl.Range{Filename: filename, Start: hcl.Pos{Line: line}}
}

// invalid joins faults into one error, a line for each, in the file's order.
func invalid(filename string, diags hcl.Diagnostics) error {
	for _, diag := range diags {
		if diag.Subject == nil {
			diag.Subject = new(lineOf(filename, 1))
		}
	}
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Subject.Filename, b.Subject.Filename), cmp.Compare(a.Subject.Start.Line, b.Subject.Start.Line))
	})
	var lines []string
	for _, diag := range diags {
		// A fault in a dynamic block is found once for each element.
		if line := describe(diag); len(lines) < maxFaults && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return structs.ErrInvalid.Withf("%s", strings.Join(lines, "\n"))
}

func describe(diag *hcl.Diagnostic) string {
	where := diag.Subject.Filename
	if line := diag.Subject.Start.Line; line > 0 { // values from flags have no line
		where += fmt.Sprintf(":%d", line)
	}
	message := diag.Summary
	if diag.Detail != "" {
		message += ": " + diag.Detail
	}
	// Some functions panic on bad arguments, which puts a stack in the message.
	if before, _, ok := strings.Cut(message, "panic in function implementation"); ok {
		message = before + "an argument is out of range."
	}
	return fmt.Sprintf("%s: %.1000s", where, strings.Join(strings.Fields(message), " "))
}
