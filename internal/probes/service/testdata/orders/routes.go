package main

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// worker is what a service with one thread holds while it works.
var worker sync.Mutex

var sawUnknownPath atomic.Bool

func routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if sawUnknownPath.Store(true); has("plain-404") {
			http.NotFound(w, r)
			return
		}
		problem(w, r, http.StatusNotFound, "")
	})
	mux.HandleFunc("GET /openapi.json", describe)
	mux.HandleFunc(choose("GET /live", "healthz", "GET /healthz", "slashes", "GET /live/"), live)
	mux.HandleFunc("GET /ready", ready)
	mux.HandleFunc("GET /login", func(http.ResponseWriter, *http.Request) {})
	for pattern, handler := range map[string]http.HandlerFunc{
		"/v1/ping": ping, "GET /v1/report": report, "GET /v1/orders": list, "POST /v1/orders": create, "GET /v1/orders/{id}": get,
		"GET /v1/boom": func(http.ResponseWriter, *http.Request) {
			panic(choose("SELECT total FROM reports failed", "shows-exception", "billing_rw may not log in", "generic-exception", "Internal Server Error",
				"short-exception", "boom"))
		},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if isAuthorised(w, r) {
				handler(w, r)
			}
		})
	}
	return mux
}

func isAuthorised(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case r.Header.Get("X-Tenant-Key") != "", r.Header.Get("Authorization") == "Bearer "+os.Getenv("API_TOKEN"):
		return true
	case has("login-page"):
		http.Redirect(w, r, "/login", http.StatusFound)
	case has("plain-401"):
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
	default:
		if has("logs-refused-key") {
			log("info", "refused", fields{"key": r.Header.Get("X-Access-Key")})
		}
		problem(w, r, http.StatusUnauthorized, "")
	}
	return false
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", cmp.Or(w.Header().Get("Content-Type"), "application/json"))
	var out io.Writer = w
	if has("gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		out = zipped
	}
	w.WriteHeader(status)
	json.NewEncoder(out).Encode(body)
}

func problem(w http.ResponseWriter, r *http.Request, status int, detail string) {
	body := fields{"type": "about:blank", "title": http.StatusText(status), "status": status, "detail": detail, "instance": r.URL.Path}
	switch {
	case has("no-code"):
		delete(body, "type")
	case has("nested-error"):
		body = fields{"error": fields{"code": status, "message": http.StatusText(status)}}
	case has("status-is-always-400"):
		body["status"] = http.StatusBadRequest
	}
	w.Header().Set("Content-Type", choose("application/problem+json; charset=utf-8", "json-errors", "application/json"))
	respond(w, status, body)
}

func allowOrigin(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("Origin")
	granted := has("reflects-origin") || has("reflects-in-preflight") && r.Method == http.MethodOptions || has("allows-null") && origin == "null"
	if granted || has("star-origin") || has("reflects-without-credentials") {
		w.Header().Set("Access-Control-Allow-Origin", choose(origin, "star-origin", "*"))
		w.Header().Set("Access-Control-Allow-Credentials", choose("true", "reflects-without-credentials", "false"))
	}
}

func ping(w http.ResponseWriter, r *http.Request) {
	switch {
	case has("warms-up") && time.Since(started) < 300*time.Millisecond:
		problem(w, r, http.StatusServiceUnavailable, "")
	case r.Method == http.MethodGet, has("any-method"), has("takes-patch") && r.Method == http.MethodPatch:
		respond(w, http.StatusOK, fields{"pong": true})
	case has("404-for-method"):
		problem(w, r, http.StatusNotFound, "")
	default:
		if !has("no-allow") {
			w.Header().Set("Allow", "GET")
		}
		problem(w, r, http.StatusMethodNotAllowed, "")
	}
}

func report(w http.ResponseWriter, r *http.Request) {
	if has("blocks") {
		worker.Lock()
		defer worker.Unlock()
	}
	// However busy the machine is, the request outlasts what a probe does meanwhile:
	// ask for an unknown path if it sent an id, or send a signal if it keeps a connection open.
	hasID := r.Header.Get(idHeader) != ""
	switch {
	case has("quick-report"):
	case has("one-second-report"):
		os.WriteFile("reporting", nil, 0o666)
		time.Sleep(time.Second)
	case waitWhile(func() bool { return hasID && !sawUnknownPath.Load() || hasIdleConnection() && !stopping.Load() }) && (hasID || stopping.Load()):
		time.Sleep(700 * time.Millisecond)
	default:
		time.Sleep(1200 * time.Millisecond)
	}
	if r.Context().Err() != nil && has("dies-on-hang-up") {
		os.Exit(1)
	}
	if poolClosed.Load() || has("broken-report") {
		panic("the pool is closed")
	}
	respond(w, http.StatusOK, fields{"total": 42})
}

type order struct {
	ID  int    `json:"id"`
	SKU string `json:"sku"`
}

var (
	storing sync.Mutex
	orders  = seed()
	byKey   = map[string]order{}
)

func seed() (all []order) {
	count, _ := strconv.Atoi(choose("150", "few-orders", "3", "one-order", "1"))
	for id := range count {
		all = append(all, order{id + 1, "sample"})
	}
	return all
}

func list(w http.ResponseWriter, r *http.Request) {
	storing.Lock()
	defer storing.Unlock()
	limit, _ := strconv.Atoi(cmp.Or(r.FormValue(choose("limit", "per-page", "per_page")), "20"))
	after, _ := strconv.Atoi(r.FormValue(choose("after", "ignores-cursor", "unused")))
	if has("refuses-limit") && limit > 100 || limit < 1 {
		problem(w, r, http.StatusBadRequest, "")
		return
	}
	if !has("no-cap") {
		limit = min(limit, 100)
	}
	if has("no-pages") {
		limit = len(orders)
	}
	if has("inclusive-cursor") {
		after = max(after-1, 0)
	}
	end := min(after+limit, len(orders))
	page := fields{choose("items", "per-page", "data"): orders[after:end], "next": nil}
	if next := fmt.Sprintf("/v1/orders?limit=%d&after=%d", limit, end); end < len(orders) && !has("no-next") {
		page["next"] = choose(next, "cursor", strconv.Itoa(end), "absolute-links", "http://"+r.Host+next, "foreign-links", "http://"+os.Getenv("ELSEWHERE")+next)
		if has("link-header") {
			w.Header().Set("Link", `</v1/orders>; rel="first", <`+next+`>; rel="next"`)
			respond(w, http.StatusOK, orders[after:end])
			return
		}
	}
	respond(w, http.StatusOK, page)
}

var lastDatabase []byte

// wasReset reports whether another copy has emptied the database since the last order.
func wasReset() bool {
	if has("resets-at-start") {
		time.Sleep(300 * time.Millisecond)
	}
	now, _ := os.ReadFile("database")
	return string(now) != string(lastDatabase)
}

func get(w http.ResponseWriter, r *http.Request) {
	storing.Lock()
	defer storing.Unlock()
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(orders) || wasReset() {
		problem(w, r, http.StatusNotFound, "")
		return
	}
	respond(w, http.StatusOK, orders[id-1])
}

func readOrder(w http.ResponseWriter, r *http.Request) (wanted order, ok bool) {
	body, err := io.ReadAll(r.Body)
	if has("logs-body") && json.Valid(body) {
		log("info", "creating", fields{"body": string(body)})
	}
	tooLarge := len(body) > 1000 && !has("no-body-limit")
	switch {
	case err != nil && has("dies-on-cut-body"), tooLarge && has("dies-on-large-body"):
		os.Exit(1)
	case tooLarge && has("closes-on-large-body"):
		conn, _, _ := http.NewResponseController(w).Hijack()
		conn.Close()
	case tooLarge:
		problem(w, r, http.StatusRequestEntityTooLarge, "")
	case json.Unmarshal(body, &wanted) != nil:
		if has("logs-parse-error") {
			log("info", "cannot parse", fields{"body": string(body)})
		}
		if has("parse-error-is-500") {
			panic("cannot parse")
		}
		if has("plain-400") {
			http.Error(w, "Bad Request", http.StatusBadRequest)
			break
		}
		problem(w, r, http.StatusBadRequest, choose("Expected a value at line 1 column 9", "400-shows-stack", string(debug.Stack())))
	case wanted.SKU == "" && has("no-validation"):
		panic("the column sku cannot be null")
	case wanted.SKU == "" && has("own-validation-format"):
		respond(w, http.StatusUnprocessableEntity, fields{"errors": []string{"sku is required"}})
	case wanted.SKU == "" || has("one-sku") && wanted.SKU != "a":
		problem(w, r, http.StatusUnprocessableEntity, "")
	default:
		return wanted, true
	}
	return wanted, false
}

func create(w http.ResponseWriter, r *http.Request) {
	wanted, ok := readOrder(w, r)
	if !ok {
		return
	}
	storing.Lock()
	defer storing.Unlock()
	lastDatabase, _ = os.ReadFile("database")
	key := r.Header.Get("Idempotency-Key")
	placed, known := byKey[key]
	if !known || key == "" || has("ignores-key") {
		for _, earlier := range orders {
			if has("unique-sku") && earlier.SKU == wanted.SKU {
				problem(w, r, http.StatusConflict, "")
				return
			}
		}
		placed = order{len(orders) + 1, wanted.SKU}
		orders, byKey[key] = append(orders, placed), placed
	}
	if placed.SKU != wanted.SKU && has("plain-409") {
		http.Error(w, "Conflict", http.StatusConflict)
		return
	}
	if placed.SKU != wanted.SKU && !has("replays-any-body") {
		problem(w, r, http.StatusConflict, "")
		return
	}
	if location := fmt.Sprint("/v1/orders/", placed.ID); !has("no-location") {
		w.Header().Set("Location", choose(location, "wrong-location", strings.TrimPrefix(location, "/v1"),
			"absolute-links", "http://"+r.Host+location, "foreign-links", "http://"+os.Getenv("ELSEWHERE")+location))
	}
	status, _ := strconv.Atoi(choose("201", "creates-with-200", "200"))
	respond(w, status, placed)
}

func describe(w http.ResponseWriter, r *http.Request) {
	operation := func() fields { return fields{"responses": fields{"200": fields{"description": "OK"}}} }
	prefix := choose("/v1", "base-path", "")
	byID := fields{"get": operation(), "parameters": []fields{{"$ref": "#/components/parameters/id"}}}
	paths := fields{
		prefix + "/ping": fields{"get": operation()}, prefix + "/report": fields{"get": operation()},
		prefix + "/orders": fields{"get": operation(), "post": operation()}, prefix + "/orders/{id}": byID,
	}
	document := fields{
		"openapi": "3.0.3", "info": fields{"title": "Orders", "version": "1"}, "paths": paths,
		"components": fields{"parameters": fields{"id": fields{"name": "id", "in": "path", "required": true, "schema": fields{"type": "integer"}}}},
	}
	switch {
	case has("no-openapi"):
		problem(w, r, http.StatusNotFound, "")
		return
	case has("redirects-elsewhere"):
		http.Redirect(w, r, "http://"+os.Getenv("ELSEWHERE")+"/openapi.json/", http.StatusTemporaryRedirect)
		return
	case has("base-path"):
		document["servers"] = []fields{{"url": "https://api.example.com/{version}", "variables": fields{"version": fields{"default": "v1"}}}}
	case has("undocumented-post"):
		paths["/v1/orders"] = fields{"get": operation()}
	case has("dangling-ref"):
		delete(document, "components")
	case has("undeclared-parameter"):
		delete(byID, "parameters")
	case has("no-info"):
		delete(document, "info")
	case has("no-responses"):
		byID["get"] = fields{}
	}
	respond(w, http.StatusOK, document)
}
