package explain

import "github.com/drover-sched/drover/structs"

// rivals counts the jobs that the changes would let go too, and that are not surely behind this one.
func (s *search) rivals(cs changes) (n int) {
	job := s.Input.Job
	frees := cs.has(structs.ChangeAddNodes) || cs.has(structs.ChangeEligible) || cs.has(structs.ChangeEndWindow)
	for _, eval := range s.Blocked {
		sameQuota := eval.Job.Namespace == job.Namespace && cs.has(structs.ChangeQuota)
		if eval.Job != job.Key() && (eval.Priority >= job.Priority || s.Proposed) && !eval.Cause.Gated() && (frees || sameQuota) {
			n++
		}
	}
	if frees {
		n += s.stuckInWindows() + s.owedReruns(cs)
	}
	if cs.has(structs.ChangeMaxConcurrent) {
		n += s.Turn.Ahead
	}
	if cs.has(structs.ChangeResumeEvals) {
		for _, eval := range s.State.Evaluations("", 0) {
			if eval.Open() && eval.Job != job.Key() {
				n++
			}
		}
	}
	return n
}

// stuckInWindows counts the other services that the engine would move off nodes under maintenance, if it could.
func (s *search) stuckInWindows() (n int) {
	for window := range s.State.Windows() {
		for _, offer := range window.Offers {
			job := s.State.Job(offer.Job)
			if offer.Automatic && offer.Status == structs.OfferDecline && job != nil && job.Type == structs.JobTypeService && offer.Job != s.Input.Key {
				n++
			}
		}
	}
	return n
}

// owedReruns counts the dead sysbatch jobs that would run again what they lost on the nodes that some changes open.
func (s *search) owedReruns(cs changes) int {
	jobs := map[structs.JobKey]bool{}
	for _, node := range s.opened(cs) {
		for _, a := range s.State.NodeAllocations(node.ID) {
			owed := a.Job.Type == structs.JobTypeSysbatch && a.Desired != structs.DesiredRun && a.Slot == structs.SlotVacated && a.Next == ""
			if key := a.Job.Key(); owed && key != s.Input.Key && s.State.JobStatus(key) == structs.JobDead {
				jobs[key] = true
			}
		}
	}
	return len(jobs)
}
