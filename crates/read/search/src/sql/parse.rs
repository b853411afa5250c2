//! Parses SQL, and refuses what is too large to plan quickly and on an ordinary stack.

use std::ops::ControlFlow;

use datafusion::common::{Result, plan_err};
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast::{Expr, ExprWithAlias, Visit, Visitor};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

/// Athena's own limit.
const MAX_BYTES: usize = 256 << 10;
/// A chain such as `a OR b OR c` nests once for each operator, so their number bounds the depth before it is parsed.
const MAX_OPERATORS: usize = 2000;
const MAX_DEPTH: usize = 128;
/// Planning time grows faster than the number of these.
const MAX_SELECTS_AND_JOINS: usize = 64;

pub(super) fn parse_statement(text: &str) -> Result<Statement> {
    check_size(text)?;
    let mut statements = DFParser::parse_sql(text)?;
    let (Some(statement), true) = (statements.pop_front(), statements.is_empty()) else {
        return plan_err!("give exactly one statement");
    };
    let mut inner = &statement;
    while let Statement::Explain(explain) = inner {
        inner = &explain.statement;
    }
    if let Statement::Statement(plain) = inner {
        check_depth(plain)?;
    }
    Ok(statement)
}

pub(crate) fn parse_expression(text: &str) -> Result<ExprWithAlias> {
    check_size(text)?;
    let mut parser = Parser::new(&GenericDialect).try_with_sql(text)?;
    let expr = parser.parse_expr()?;
    parser.expect_token(&Token::EOF)?;
    check_depth(&expr)?;
    Ok(ExprWithAlias { expr, alias: None })
}

fn check_size(text: &str) -> Result<()> {
    if text.len() > MAX_BYTES {
        return plan_err!("a statement may be at most {} KiB long", MAX_BYTES >> 10);
    }
    // The parser will report text that cannot be split into tokens, with its place.
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    let is_plain = |token: &&Token| match token {
        Token::Word(word) => word.keyword == Keyword::NoKeyword,
        other => matches!(
            other,
            Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_)
        ),
    };
    if tokens.len() - tokens.iter().filter(is_plain).count() > MAX_OPERATORS {
        return plan_err!("a statement may have at most {MAX_OPERATORS} keywords, operators and brackets");
    }
    let joins = |token: &&Token| matches!(token, Token::Word(word) if matches!(word.keyword, Keyword::SELECT | Keyword::JOIN));
    if tokens.iter().filter(joins).count() > MAX_SELECTS_AND_JOINS {
        return plan_err!("a statement may have at most {MAX_SELECTS_AND_JOINS} selects and joins");
    }
    Ok(())
}

fn check_depth(tree: &impl Visit) -> Result<()> {
    match tree.visit(&mut Depth(0)) {
        ControlFlow::Continue(()) => Ok(()),
        ControlFlow::Break(()) => {
            plan_err!("an expression may nest at most {MAX_DEPTH} deep: for many values, use IN")
        }
    }
}

struct Depth(usize);

impl Visitor for Depth {
    type Break = ();

    fn pre_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.0 += 1;
        if self.0 > MAX_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.0 -= 1;
        ControlFlow::Continue(())
    }
}
