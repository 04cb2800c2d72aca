#![cfg_attr(not(test), no_main)]

properties::target!(jsonrpc);
