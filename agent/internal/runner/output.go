package runner

import (
	"io"

	"github.com/drover-sched/drover/agent/internal/tasklog"
)

// output is where a task's two streams go.
type output struct {
	stdout, stderr io.Writer
	files          []*tasklog.Writer
}

func (t *task) openOutput() (*output, error) {
	asked := t.spec().Logs
	o := &output{stdout: io.Discard, stderr: io.Discard}
	if asked.Disabled {
		return o, nil
	}
	limits := tasklog.Limits{Files: max(1, asked.MaxFiles), FileBytes: int64(max(1, asked.MaxFileSizeMB)) << 20}
	for stream, writer := range map[string]*io.Writer{"stdout": &o.stdout, "stderr": &o.stderr} {
		file, err := tasklog.Log{Dir: t.r.dir, Task: t.name, Stream: stream}.NewWriter(limits, func(err error) {
			t.note(eventLogFailure, "Dropping output: "+err.Error())
		})
		if err != nil {
			o.close()
			return nil, err
		}
		*writer, o.files = file, append(o.files, file)
	}
	return o, nil
}

func (o *output) close() {
	for _, file := range o.files {
		file.Close()
	}
}
