package state_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A write is seen by its writer at once, and by readers once its batch is committed.
func Example() {
	store := state.NewStore()
	before := store.Current()

	w := state.NewWriter(before)
	w.Apply(time.Now(), state.PutNamespace{Namespace: &structs.Namespace{Name: "team"}})
	batch := w.Seal()
	fmt.Println(w.Namespace("team") != nil, store.Current().Namespace("team") != nil)

	if err := store.Commit(batch.Entry); err != nil { // A server passes the entry through raft.
		log.Fatal(err)
	}
	after := store.Wait(context.Background(), state.TopicCluster(), before.Index())
	for namespace := range after.Namespaces("") {
		fmt.Println(namespace.Name, namespace.CreateIndex)
	}
	// Output:
	// true false
	// default 1
	// team 2
}
