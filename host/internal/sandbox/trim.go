package sandbox

import "reflect"

// trim frees what an initialised program no longer needs in memory, which is
// most of it: a Go rule's WebAssembly takes two MiB and its machine code seven,
// and calls run little of that. wazero offers no way to, so this reaches into
// its private fields. No instance may be running.
func (p *program) trim() {
	p.metered.Binary = nil

	compiled := reflect.ValueOf(p.compiled).Elem()
	module := compiled.FieldByName("module")
	writable := reflect.NewAt(module.Type().Elem(), module.UnsafePointer()).Elem()
	for _, function := range writable.FieldByName("CodeSection").Seq2() {
		function.FieldByName("Body").SetZero()
	}

	all := compiled.FieldByName("compiledEngine").Elem().Elem().FieldByName("sortedCompiledModules")
	if !all.IsValid() {
		return // On this processor, wazero interprets.
	}
	for _, native := range all.Seq2() {
		if native.Elem().FieldByName("module").UnsafePointer() != module.UnsafePointer() {
			continue
		}
		if err := mapFromFile(native.Elem().FieldByName("executable").Bytes(), p.engine.cache.dir); err != nil {
			p.engine.logger.Debug("a module's machine code stays in memory", "error", err)
		}
	}
}
