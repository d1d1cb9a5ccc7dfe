// Reads claims about a log as JSON, one after another, and prints for each what Go's sumdb makes of it.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A claim is that Checkpoint extends Older, or without one, that it holds Entry at Index.
type claim struct {
	Key, Checkpoint, Older, Entry string
	Index                         int64
	Proof                         []tlog.Hash
}

// open does the work of tlog.ParseTree, which knows only the origin of Go's own log.
func open(checkpoint, key string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tree, err
	}
	opened, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	lines := strings.Split(opened.Text, "\n")
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func (c claim) check() error {
	tree, err := open(c.Checkpoint, c.Key)
	if err != nil {
		return err
	}
	if c.Older == "" {
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Index, tlog.RecordHash([]byte(c.Entry)))
	}
	older, err := open(c.Older, c.Key)
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Proof, tree.N, tree.Hash, older.N, older.Hash)
}

func main() {
	for input := json.NewDecoder(os.Stdin); ; {
		var next claim
		if err := input.Decode(&next); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := next.check(); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
