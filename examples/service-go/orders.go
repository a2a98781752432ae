package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
)

const maxPageSize = 100

type order struct {
	ID  int    `json:"id"`
	SKU string `json:"sku"`
}

type orders struct {
	mu sync.Mutex
	// all only grows, and an order's id is its position plus one.
	all   []order
	byKey map[string]order
}

func newOrders() *orders {
	o := &orders{byKey: map[string]order{}}
	for i := range 150 {
		o.all = append(o.all, order{i + 1, "sample"})
	}
	return o
}

func (o *orders) snapshot() []order {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.all
}

func (o *orders) list(w http.ResponseWriter, r *http.Request) {
	limit, badLimit := strconv.Atoi(cmp.Or(r.FormValue("limit"), "20"))
	after, badAfter := strconv.Atoi(cmp.Or(r.FormValue("after"), "0"))
	all := o.snapshot()
	if badLimit != nil || badAfter != nil || limit < 1 || after < 0 || after > len(all) {
		problem(w, http.StatusBadRequest, "limit or after is out of range")
		return
	}
	end := min(after+min(limit, maxPageSize), len(all))
	if end < len(all) {
		w.Header().Set("Link", fmt.Sprintf(`</v1/orders?limit=%d&after=%d>; rel="next"`, limit, end))
	}
	respond(w, http.StatusOK, map[string][]order{"items": all[after:end]})
}

func (o *orders) get(w http.ResponseWriter, r *http.Request) {
	all := o.snapshot()
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 1 || id > len(all) {
		problem(w, http.StatusNotFound, "there is no such order")
		return
	}
	respond(w, http.StatusOK, all[id-1])
}

func (o *orders) create(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		problem(w, http.StatusRequestEntityTooLarge, "")
		return
	}
	var wanted order
	if err != nil || json.Unmarshal(body, &wanted) != nil || wanted.SKU == "" {
		problem(w, http.StatusBadRequest, "send a JSON object with a sku")
		return
	}
	placed := o.place(r.Header.Get("Idempotency-Key"), wanted.SKU)
	if placed.SKU != wanted.SKU {
		problem(w, http.StatusConflict, "this key was used for another order")
		return
	}
	w.Header().Set("Location", fmt.Sprintf("/v1/orders/%d", placed.ID))
	respond(w, http.StatusCreated, placed)
}

// place returns the order that was placed with the key, or a new one.
func (o *orders) place(key, sku string) order {
	o.mu.Lock()
	defer o.mu.Unlock()
	placed, known := o.byKey[key]
	if !known {
		placed = order{len(o.all) + 1, sku}
		o.all = append(o.all, placed)
		if key != "" {
			o.byKey[key] = placed
		}
	}
	return placed
}
