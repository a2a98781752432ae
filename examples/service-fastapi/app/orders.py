from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from pydantic import BaseModel


class NewOrder(BaseModel):
    sku: str


class Order(NewOrder):
    id: int


class Page(BaseModel):
    items: list[Order]
    next: str | None


router = APIRouter(prefix="/orders")
orders = [Order(id=number, sku="sample") for number in range(1, 151)]
orders_by_key: dict[str, Order] = {}


@router.get("")
async def list_orders(
    request: Request, limit: Annotated[int, Query(ge=1, le=100)] = 20, after: Annotated[int, Query(ge=0)] = 0
) -> Page:
    end = after + limit
    following = str(request.url.replace_query_params(limit=limit, after=end))
    return Page(items=orders[after:end], next=following if end < len(orders) else None)


@router.post("", status_code=201)
async def create_order(
    new: NewOrder, request: Request, response: Response, idempotency_key: Annotated[str, Header()] = ""
) -> Order:
    order = orders_by_key.get(idempotency_key)
    if order is None:
        order = Order(id=len(orders) + 1, sku=new.sku)
        orders.append(order)
        if idempotency_key:
            orders_by_key[idempotency_key] = order
    elif order.sku != new.sku:
        raise HTTPException(409, "this key was used for another order")
    response.headers["Location"] = str(request.url_for("get_order", order_id=order.id))
    return order


@router.get("/{order_id}")
async def get_order(order_id: int) -> Order:
    if not 1 <= order_id <= len(orders):
        raise HTTPException(404, "there is no such order")
    return orders[order_id - 1]
