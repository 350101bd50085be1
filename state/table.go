package state

import (
	"encoding/binary"
	"iter"

	"github.com/hashicorp/go-memdb"

	"github.com/drover-sched/drover/structs"
)

// table is a typed view of one memdb table, which has one index: its key.
//
// A snapshot's table only reads memdb. A writer's table also keeps a cache of
// rows, because memdb costs microseconds for each insert: a row is copied when
// first edited, edited in place from then on, and inserted once, at the flush.
//
// The copy goes on sharing the lists that are only appended to, since readers of
// the old row never look past its lengths. That is safe for one line of copies,
// so a writer clips the lists of a row that it did not write itself.
type table[K comparable, V any] struct {
	*tableSpec[K, V]
	txn     *memdb.Txn // read-only
	cache   map[K]*row[V]
	lineage *lineage
	edited  map[K]*row[V] // since the last flush; a nil row is deleted
}

type tableSpec[K comparable, V any] struct {
	name   string
	encode func(K) []byte // in key order, with no key a prefix of another
	detach func(*V)       // unshares what an edit may write to; nil if there is nothing
	clip   func(*V)       // makes the next append to each of its lists copy it; nil if it has none
}

// row is what memdb holds. Once there, it never changes.
type row[V any] struct {
	key    []byte
	value  V
	writer *lineage
}

// lineage tells one writer's rows from another's, by its address.
type lineage struct{ _ byte }

func (r *row[V]) rowKey() []byte { return r.key }

// keyIndexer hands memdb keys that are already encoded.
type keyIndexer struct{}

func (keyIndexer) FromArgs(args ...any) ([]byte, error) { return args[0].([]byte), nil }

func (keyIndexer) FromObject(object any) (bool, []byte, error) {
	return true, object.(interface{ rowKey() []byte }).rowKey(), nil
}

const keyIndex = "id" // the name that memdb requires

// anyTable is what a view does to all its tables alike.
type anyTable interface {
	schema() *memdb.TableSchema
	bind(txn *memdb.Txn, writable bool)
	flush(txn *memdb.Txn)
}

func (t *table[K, V]) schema() *memdb.TableSchema {
	index := &memdb.IndexSchema{Name: keyIndex, Unique: true, Indexer: keyIndexer{}}
	return &memdb.TableSchema{Name: t.name, Indexes: map[string]*memdb.IndexSchema{keyIndex: index}}
}

func (t *table[K, V]) bind(txn *memdb.Txn, writable bool) {
	t.txn = txn
	switch {
	case !writable:
		t.cache, t.edited = nil, nil
	case t.cache == nil:
		t.cache, t.edited, t.lineage = map[K]*row[V]{}, map[K]*row[V]{}, &lineage{}
	}
}

func (t *table[K, V]) find(key K) *row[V] {
	if r, cached := t.cache[key]; cached {
		return r
	}
	object, err := t.txn.First(t.name, keyIndex, t.encode(key))
	mustSucceed(err)
	r, _ := object.(*row[V])
	if r != nil && t.cache != nil {
		t.cache[key] = r
	}
	return r
}

// get returns a row's value for reading, or nil.
func (t *table[K, V]) get(key K) *V {
	if r := t.find(key); r != nil {
		return &r.value
	}
	return nil
}

// edit returns a row's value for writing until the next flush, creating it if need be.
func (t *table[K, V]) edit(key K) *V {
	if r := t.edited[key]; r != nil {
		return &r.value
	}
	r := &row[V]{}
	if old := t.find(key); old == nil {
		r.key = t.encode(key)
	} else {
		*r = *old
		t.unshare(r)
	}
	r.writer = t.lineage
	t.cache[key], t.edited[key] = r, r
	return &r.value
}

func (t *table[K, V]) unshare(r *row[V]) {
	if t.detach != nil {
		t.detach(&r.value)
	}
	if t.clip != nil && r.writer != t.lineage {
		t.clip(&r.value)
	}
}

func (t *table[K, V]) delete(key K) { t.cache[key], t.edited[key] = nil, nil }

func (t *table[K, V]) flush(txn *memdb.Txn) {
	for key, r := range t.edited { // A radix tree is the same in any order of insertion.
		if r != nil {
			mustSucceed(txn.Insert(t.name, r))
			continue
		}
		delete(t.cache, key)
		if old := t.find(key); old != nil {
			mustSucceed(txn.Delete(t.name, old))
			delete(t.cache, key)
		}
	}
	if len(t.edited) > 0 {
		t.edited = map[K]*row[V]{} // A cleared map would stay as slow to walk as it was at its largest.
	}
}

// from yields a snapshot's values in key order, starting at a key.
func (t *table[K, V]) from(key K) iter.Seq[*V] { return t.walk(t.txn.LowerBound, key) }

// downFrom is from in the other direction.
func (t *table[K, V]) downFrom(key K) iter.Seq[*V] { return t.walk(t.txn.ReverseLowerBound, key) }

func (t *table[K, V]) walk(seek func(table, index string, args ...any) (memdb.ResultIterator, error), key K) iter.Seq[*V] {
	return func(yield func(*V) bool) {
		rows, err := seek(t.name, keyIndex, t.encode(key))
		mustSucceed(err)
		for object := rows.Next(); object != nil && yield(&object.(*row[V]).value); {
			object = rows.Next()
		}
	}
}

func (t *table[K, V]) all() iter.Seq[*V] {
	var lowest K
	return t.from(lowest)
}

// mustSucceed panics on an error from memdb, which reports only faults of the schema.
func mustSucceed(err error) {
	if err != nil {
		panic("state: " + err.Error())
	}
}

func encodeName(name string) []byte { return append([]byte(name), 0) }

func encodeJobKey(key structs.JobKey) []byte { return encodeName(key.Namespace + "\x00" + key.ID) }

func encodeUint64(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
