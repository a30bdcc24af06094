package wasm

import (
	"bytes"
	"slices"
	"strings"
)

// Header starts every core module.
const Header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionTag, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

// Parse reads everything but the instructions of functions. An error is a
// clause about the module, such as "it has 9 tables; the limit is 8".
func Parse(binary []byte) (_ *Module, err error) {
	defer catch(&err)
	rest, ok := bytes.CutPrefix(binary, []byte(Header))
	if !ok {
		refuse("it does not start like a WebAssembly module")
	}
	m, r, allowed := new(Module), reader{rest}, sectionOrder
	for len(r.rest) > 0 {
		id, content := r.byte(), reader{r.sized()}
		if id == sectionCustom {
			m.readCustom(&content)
			continue
		}
		position := slices.Index(allowed, id)
		if position < 0 {
			refuse("section %d is unknown or out of order", id)
		}
		allowed = allowed[position+1:]
		if m.readSection(id, &content); len(content.rest) > 0 {
			refuse("section %d is longer than its content", id)
		}
	}
	if declared := len(m.functions) - len(m.Imports); declared != len(m.bodies) {
		refuse("it declares %d functions and has code for %d", declared, len(m.bodies))
	}
	return m, nil
}

func (m *Module) readSection(id byte, r *reader) {
	switch id {
	case sectionType:
		for range r.count("types", maxTypes) {
			if r.byte() != typeFunction {
				unsupported(featureGC)
			}
			m.types = append(m.types, Signature{r.valueTypes("parameters"), r.valueTypes("results")})
		}
	case sectionImport:
		for range r.count("imports", maxImports) {
			m.readImport(r)
		}
	case sectionFunction:
		for range r.count("functions", maxFunctions) {
			m.functions = append(m.functions, r.index("type", len(m.types)))
		}
	case sectionTable:
		for range r.count("tables", maxTables) {
			m.readTable(r)
		}
	case sectionMemory:
		for range r.count("memories", 1) {
			bounds := r.bounds("memory pages", maxPages)
			m.Memory = &bounds
		}
	case sectionTag:
		unsupported(featureExceptions)
	case sectionGlobal:
		for range r.count("globals", maxGlobals) {
			m.readGlobal(r)
		}
	case sectionExport:
		for range r.count("exports", maxExports) {
			m.readExport(r)
		}
	case sectionStart:
		start := r.index("function", len(m.functions))
		if !m.types[m.functions[start]].Equal(Signature{}) {
			refuse("its start function has parameters or results")
		}
		m.start = &start
	case sectionElement:
		for range r.count("element segments", maxSegments) {
			m.addElements(m.readElements(r))
		}
	case sectionDataCount:
		r.u32()
		m.hasDataCount = true
	case sectionCode:
		for range r.count("functions", maxFunctions) {
			body := r.sized()
			checkLimit("bytes in one function", len(body), maxFunctionBytes)
			m.bodies = append(m.bodies, body)
		}
	case sectionData:
		n := r.count("data segments", maxSegments)
		m.Data = make([]Segment, 0, n)
		for range n {
			m.readData(r)
		}
	}
}

func (r *reader) valueType() ValueType {
	t := r.byte()
	if _, known := valueTypeNames[t]; !known {
		unsupported(featureGC)
	}
	return t
}

func (r *reader) valueTypes(what string) []ValueType {
	types := make([]ValueType, r.count(what, maxParams))
	for i := range types {
		types[i] = r.valueType()
	}
	return types
}

// bounds reads the size of a memory or table, and lowers its maximum to limit.
func (r *reader) bounds(what string, limit uint32) Bounds {
	const hasMax, shared = 1, 2
	flags := r.byte()
	switch {
	case flags&shared != 0:
		unsupported("shared memory (" + featureThreads + ")")
	case flags > hasMax:
		unsupported("64-bit addresses (memory64)")
	}
	b := Bounds{Min: r.u32(), Max: limit}
	checkLimit(what, int(b.Min), int(limit))
	if flags == hasMax {
		b.Max = min(r.u32(), limit)
	}
	if b.Max < b.Min {
		refuse("it has more %s than its own maximum", what)
	}
	return b
}

func (m *Module) readImport(r *reader) {
	module, name := string(r.sized()), string(r.sized())
	if r.byte() != kindFunction {
		refuse("it imports %.80q, which is not a function: link it with a memory, table and globals of its own", module+"."+name)
	}
	typeIndex := r.index("type", len(m.types))
	m.functions = append(m.functions, typeIndex)
	m.Imports = append(m.Imports, Import{module, name, m.types[typeIndex]})
}

func (m *Module) readTable(r *reader) {
	w := m.tables.add()
	w.bytes(r.valueType(), 1)
	bounds := r.bounds("table elements", MaxTableSize)
	w.u32(bounds.Min)
	w.u32(bounds.Max)
	m.addElements(int(bounds.Min))
}

func (m *Module) addElements(n int) {
	m.TableElements += n
	checkLimit("table elements", m.TableElements, maxElements)
}

func (m *Module) readGlobal(r *reader) {
	w := m.globalSection.add()
	valueType, mutability := r.valueType(), r.byte()
	w.bytes(valueType, mutability)
	m.globals = append(m.globals, global{valueType, mutability != 0, m.copyConstant(r, w)})
}

func (m *Module) readExport(r *reader) {
	e := export{name: string(r.sized()), kind: r.byte()}
	if strings.HasPrefix(e.name, reservedPrefix) {
		refuse("it exports %.80q, a name that the sandbox keeps for itself", e.name)
	}
	switch {
	case e.kind == kindFunction:
		e.index = r.index("function", len(m.functions))
	case e.kind == kindGlobal:
		e.index = r.index("global", len(m.globals))
	case e.kind == kindTable:
		e.index = r.index("table", int(m.tables.count))
	case e.kind == kindMemory && m.Memory != nil:
		e.index = r.index("memory", 1)
	default:
		refuse("it exports %.80q, which does not exist", e.name)
	}
	m.exports = append(m.exports, e)
}

func (m *Module) readCustom(r *reader) {
	switch string(r.sized()) {
	case "go:buildid":
		m.BuiltByGo = true
	case "name":
		// Names only serve stack traces, so damaged ones are not an error.
		defer catch(new(error))
		m.readNames(r)
	}
}

func (m *Module) readNames(r *reader) {
	const functionNames, maxNameBytes = 1, 200
	for len(r.rest) > 0 {
		id, content := r.byte(), reader{r.sized()}
		if id != functionNames {
			continue
		}
		m.Names = map[uint32]string{}
		for range content.count("names", maxFunctions) {
			index, name := content.u32(), content.sized()
			m.Names[index] = string(name[:min(len(name), maxNameBytes)])
		}
	}
}
