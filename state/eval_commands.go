package state

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// PutEvals creates or replaces evaluations, and sets their times and indexes.
// One that has ended is never opened again.
type PutEvals struct {
	Evals []structs.Evaluation // with their IDs set
}

func (c PutEvals) apply(w *Writer) {
	for _, eval := range c.Evals {
		eval.ModifyTime, eval.ModifyIndex = w.time, w.Index()
		if old, at := w.evals.find(eval.ID); old != nil {
			eval.CreateTime, eval.CreateIndex = old.CreateTime, old.CreateIndex
			w.replaceEval(at, &eval)
		} else {
			eval.CreateTime, eval.CreateIndex = w.time, w.Index()
			w.addEval(w.editJob(eval.Job), &eval)
		}
		w.touchEval(&eval)
		w.emit(structs.EventEvalUpdated, &eval)
		w.effects.Evals = append(w.effects.Evals, &eval)
	}
}

func (w *Writer) addEval(job *jobRow, eval *structs.Evaluation) {
	at := w.evals.add(eval)
	job.evals.add(at)
	if eval.Open() {
		job.openEvals = append(job.openEvals, at)
	}
}

func (w *Writer) replaceEval(at Position, eval *structs.Evaluation) {
	w.evals.set(at, eval)
	if job := w.editJob(eval.Job); !eval.Open() {
		job.openEvals = slices.DeleteFunc(job.openEvals, func(open Position) bool { return open == at })
	}
}

// removeEval forgets an evaluation that has ended.
func (w *Writer) removeEval(at Position, eval *structs.Evaluation) {
	w.evals.remove(at)
	w.evals.noteRemoval(&w.editJob(eval.Job).evals)
	w.touchEval(eval)
}

func (w *Writer) touchEval(eval *structs.Evaluation) {
	w.topics = append(w.topics, TopicEvaluation(eval.ID))
	w.touchList(listEvals)
}
